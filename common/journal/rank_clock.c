/* Relates a rank's ticks to seconds and to the archive's clock. */
#include "common/journal/rank.h"

#define MIN_RATE 1e3
#define MAX_RATE 1e12
#define MAX_OFFSET 4e18

double rank_clock_rate(const struct traced_rank *rank)
{
    const struct clock_reading start = rank->state.start, latest = rank_latest_reading(rank);
    if (latest.nanoseconds <= start.nanoseconds)
        return 0;
    const double rate =
        (double)(latest.ticks - start.ticks) / (double)(latest.nanoseconds - start.nanoseconds) * 1e9;
    return rate >= MIN_RATE && rate <= MAX_RATE ? rate : 0;
}

/* Wraps around where a damaged journal would overflow. */
static uint64_t shifted(uint64_t ticks, double by)
{
    return by > -MAX_OFFSET && by < MAX_OFFSET ? ticks + (uint64_t)(int64_t)by : ticks;
}

void rank_clock_offsets(const struct traced_rank *rank, double rate, struct clock_offset offsets[2])
{
    const struct rank_state *state = &rank->state;
    offsets[0] = state->offset_count ? state->offsets[0] : (struct clock_offset){0};
    offsets[0].time &= INT64_MAX;
    offsets[1] = state->offsets[1];
    if (state->offset_count == 2 && offsets[1].time > offsets[0].time)
        return;

    /* Without a measurement at the end, all that is known is how fast each host thinks its ticks go. */
    const uint64_t latest = rank_latest_reading(rank).ticks;
    offsets[1] = offsets[0];
    offsets[1].time = latest > offsets[0].time ? latest : offsets[0].time + 1;
    const double own_rate = rank_clock_rate(rank);
    if (state->own_clock && own_rate > 0) {
        const double drift = (double)(offsets[1].time - offsets[0].time) * (rate / own_rate - 1);
        offsets[1].offset = (int64_t)shifted((uint64_t)offsets[0].offset, drift);
    }
}

uint64_t corrected_time(const struct clock_offset offsets[2], uint64_t time)
{
    const double slope = (double)(int64_t)((uint64_t)offsets[1].offset - (uint64_t)offsets[0].offset) /
                         (double)(offsets[1].time - offsets[0].time);
    return shifted(time + (uint64_t)offsets[0].offset, slope * (double)(int64_t)(time - offsets[0].time));
}
