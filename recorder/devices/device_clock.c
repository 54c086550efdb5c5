#include "recorder/devices/device_clock.h"

#include "common/min_max.h"
#include "recorder/recording.h"

/* A clock that seems to run this much too fast or slow has jumped. */
#define MAX_DRIFT 0.05

static double difference(uint64_t later, uint64_t earlier)
{
    return (double)(int64_t)(later - earlier);
}

uint64_t device_clock_ticks(const struct device_clock *clock, uint64_t nanoseconds)
{
    const double ticks = (double)clock->ticks + difference(nanoseconds, clock->nanoseconds) * clock->rate;
    return ticks <= 0 ? 0 : ticks < (double)INT64_MAX ? (uint64_t)(ticks + 0.5) : INT64_MAX;
}

static void judge_rate(struct device_clock *clock, struct clock_observation seen)
{
    const struct clock_observation *first = &clock->first;
    const double span = difference(seen.nanoseconds, first->nanoseconds), nominal = recording.rate / 1e9;
    const double least = difference(seen.earliest, first->latest),
                 most = difference(seen.latest, first->earliest);
    const double slack = MAX_DRIFT * nominal * (span < 0 ? -span : span);
    const bool has_jumped = least > span * nominal + slack || most < span * nominal - slack;
    if (!has_jumped && span > 0 && clock->rate * span < least)
        clock->rate = least / span;
    else if (!has_jumped && span > 0 && clock->rate * span > most)
        clock->rate = most / span;
    if (has_jumped || 2 * (seen.latest - seen.earliest) < first->latest - first->earliest)
        clock->first = seen;
}

void device_clock_observe(struct device_clock *clock, struct clock_observation seen)
{
    if (clock->rate == 0) {
        *clock = (struct device_clock){seen.nanoseconds, seen.earliest, recording.rate / 1e9, seen};
        return;
    }
    judge_rate(clock, seen);
    clock->ticks = min_u64(max_u64(device_clock_ticks(clock, seen.nanoseconds), seen.earliest), seen.latest);
    clock->nanoseconds = seen.nanoseconds;
}
