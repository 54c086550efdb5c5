/* Brings a device's nanoseconds onto the host's clock, without asking the device.
 *
 * Each observation says that a device time lay between two host times. The mapping is a line, which is moved
 * and tilted no more than the latest observation demands, so it follows a clock that drifts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct clock_observation {
    uint64_t nanoseconds;
    uint64_t earliest, latest; /* ticks */
};

/* All zeros is a clock that has not been observed. */
struct device_clock {
    uint64_t nanoseconds, ticks;    /* a point of the line */
    double rate;                    /* ticks per nanosecond */
    struct clock_observation first; /* an early, narrow one, from which the rate is judged */
};

void device_clock_observe(struct device_clock *clock, struct clock_observation seen);
/* Only after an observation. */
uint64_t device_clock_ticks(const struct device_clock *clock, uint64_t nanoseconds);
