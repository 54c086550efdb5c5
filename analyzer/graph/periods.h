/* The selected time, cut into equal periods for the course of the run. */
#pragma once

#include "analyzer/load/selection.h"

enum { COURSE_PERIODS = 40 };

struct periods {
    tick edges[COURSE_PERIODS + 1];
    double per_tick;
    uint64_t recorded[COURSE_PERIODS]; /* ticks of the selected ranks' main threads */
};

/* Without `recorded`, which the profile knows. */
static inline struct periods periods_of(const struct selection *selection)
{
    const tick length = overlap(0, UINT64_MAX, selection->begin, selection->end);
    struct periods periods = {.per_tick = length ? COURSE_PERIODS / (double)length : 0};
    for (size_t i = 0; i <= COURSE_PERIODS; i++)
        periods.edges[i] =
            selection->begin + length / COURSE_PERIODS * i + length % COURSE_PERIODS * i / COURSE_PERIODS;
    return periods;
}

static inline tick period_length(const struct periods *periods, size_t period)
{
    return periods->edges[period + 1] - periods->edges[period];
}

/* The first and the last period also take what lies outside. */
static inline uint32_t period_holding(const struct periods *periods, tick time)
{
    const double guess = (double)overlap(0, time, periods->edges[0], UINT64_MAX) * periods->per_tick;
    uint32_t period = guess < COURSE_PERIODS ? (uint32_t)guess : COURSE_PERIODS - 1;
    while (period && time < periods->edges[period])
        period--;
    while (period + 1 < COURSE_PERIODS && time >= periods->edges[period + 1])
        period++;
    return period;
}

static inline void add_by_period(const struct periods *periods, uint64_t *sums, tick from, tick to)
{
    for (uint32_t period = period_holding(periods, from); from < to; period++) {
        const tick stop = period + 1 < COURSE_PERIODS ? earlier(to, periods->edges[period + 1]) : to;
        sums[period] += stop - from;
        from = stop;
    }
}
