#include "analyzer/profile/period_times.h"

#include "analyzer/support/parallel.h"

static void add_calls(struct period_times *times, const struct trace *trace, uint32_t location)
{
    const struct timeline *timeline = timeline_of(trace, location);
    const tick *edges = times->periods.edges;
    uint32_t period = 0;
    for (uint32_t segment = timeline->first; segment < timeline->last; segment++) {
        if (!is_call(trace, segment))
            continue;
        const tick from = trace->times.at[segment], to = trace->times.at[segment + 1];
        if (from >= edges[period] && to <= edges[period + 1]) {
            times->mpi[period] += to - from;
            continue;
        }
        add_by_period(&times->periods, times->mpi, later(from, edges[0]), earlier(to, edges[COURSE_PERIODS]));
        period = period_holding(&times->periods, to);
    }
}

static void add_unrecorded(const struct periods *periods, uint64_t *sums, const struct trace *trace,
                           uint32_t location)
{
    const struct timeline *timeline = timeline_of(trace, location);
    const tick begin = periods->edges[0], end = periods->edges[COURSE_PERIODS];
    tick left = unrecorded_ticks(trace, location, begin, end);
    for (uint32_t segment = timeline->first; left && segment < timeline->last; segment++) {
        if (trace->activity_of.at[segment] > DAMAGED)
            continue;
        const tick from = later(trace->times.at[segment], begin),
                   to = earlier(trace->times.at[segment + 1], end);
        add_by_period(periods, sums, from, to);
        left -= overlap(from, to, begin, end);
    }
    /* The rest follows the thread's last record. */
    add_by_period(periods, sums, end - left, end);
}

static void add_waits(struct period_times *times, const struct graph *graph,
                      const struct selection *selection, uint32_t location)
{
    const struct thread_span *thread = span_of(graph, location);
    for (size_t i = thread->first_wait; i < thread->end_wait; i++) {
        const struct wait *wait = &graph->waits.at[i];
        add_by_period(&times->periods, &times->waiting[(size_t)wait->pattern * COURSE_PERIODS],
                      later(wait->from, selection->from), earlier(wait->to, selection->to));
    }
}

void period_times_make(struct period_times *times, const struct graph *graph,
                       const struct selection *selection)
{
    const struct trace *trace = graph->trace;
    *times = (struct period_times){.periods = periods_of(selection)};
    uint64_t unrecorded[COURSE_PERIODS] = {0};
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        if (!selection->ranks.at[rank_of(trace, location)] || is_stream(trace, location))
            continue;
        add_calls(times, trace, location);
        add_waits(times, graph, selection, location);
        if (is_main_thread(trace, location))
            add_unrecorded(&times->periods, unrecorded, trace, location);
    }
    all_reduce(REDUCE_SUM, times->mpi, COURSE_PERIODS);
    all_reduce(REDUCE_SUM, times->waiting, (size_t)PATTERN_COUNT * COURSE_PERIODS);
    all_reduce(REDUCE_SUM, unrecorded, COURSE_PERIODS);
    for (size_t period = 0; period < COURSE_PERIODS; period++)
        times->periods.recorded[period] =
            period_length(&times->periods, period) * selection->rank_count - unrecorded[period];
}
