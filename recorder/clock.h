/* The clock of this process: the CPU's time stamp counter where the kernel trusts it, else CLOCK_MONOTONIC.
 */
#pragma once

#include "common/journal/layout.h"
#include "recorder/settings.h"

#include <time.h>

extern bool clock_is_tsc;

static inline uint64_t nanoseconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
#ifdef __x86_64__
    if (__builtin_expect(clock_is_tsc, true))
        return __builtin_ia32_rdtsc();
#endif
    return nanoseconds_of(CLOCK_MONOTONIC);
}

/* Chooses the clock, and returns its first reading. */
struct clock_reading clock_start(enum clock_choice choice);
struct clock_reading clock_read(void);
/* Ticks per second, as seen since the start. */
double clock_rate(void);
/* Equal in processes that read the same clock. */
uint64_t clock_identity(void);
