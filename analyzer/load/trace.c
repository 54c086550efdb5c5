#include "analyzer/load/trace.h"

#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"
#include "common/quantity.h"

uint32_t segment_at(const struct trace *trace, uint32_t location, tick time, uint32_t near)
{
    const struct timeline *timeline = timeline_of(trace, location);
    const tick *times = trace->times.at;
    uint32_t low = near;
    uint32_t high = times[near] <= time ? timeline->last : near;
    for (uint64_t step = 4; low > timeline->first && times[low] > time; step *= 4) {
        high = low;
        low = low - timeline->first > step ? low - (uint32_t)step : timeline->first;
    }
    const size_t count = COUNT_UP_TO(&times[low], high - low + 1, time, leading_u64, NULL);
    return count ? low + (uint32_t)count - 1 : low;
}

uint64_t leading_segment_time(const void *record, const void *trace)
{
    return ((const struct trace *)trace)->times.at[*(const uint32_t *)record];
}

tick unrecorded_ticks(const struct trace *trace, uint32_t location, tick begin, tick end)
{
    const struct timeline *timeline = timeline_of(trace, location);
    const uint32_t rank = rank_of(trace, location);
    const uint64_t state = trace->rank_states.at[rank];
    const tick *times = trace->times.at;
    tick ticks = 0;
    if (!(state & ~RANK_FINALIZED) && !trace->problems.of_rank.at[rank] && !timeline->summed)
        return 0;
    for (uint32_t segment = timeline->first; segment < timeline->last; segment++)
        if (trace->activity_of.at[segment] <= DAMAGED)
            ticks += overlap(times[segment], times[segment + 1], begin, end);
    if (is_main_thread(trace, location) && !timeline->finalize &&
        state & (RANK_DAMAGED | RANK_UNFINISHED | RANK_ENDS_PAUSED))
        ticks +=
            overlap(timeline->first < timeline->last ? times[timeline->last] : 0, UINT64_MAX, begin, end);
    return ticks;
}

static tick longest_run(const struct trace *trace)
{
    const struct definitions *definitions = &trace->definitions;
    double longest = 0;
    TABLE_EACH (rank, &definitions->ranks) {
        double nanoseconds;
        if (parse_seconds(text_of(definitions, rank->properties[PROPERTY_RUN_LENGTH]), &nanoseconds) &&
            nanoseconds > longest)
            longest = nanoseconds;
    }
    const double ticks = longest * 1e-9 * (double)definitions->ticks_per_second;
    return ticks < 0x1p62 ? (tick)ticks : 0;
}

/* The first moment after MPI_Init, and the last before MPI_Finalize, at which the thread was recorded. */
static void recorded_span(const struct trace *trace, const struct timeline *timeline, tick *begin, tick *end)
{
    uint32_t first = timeline->init ? timeline->init + 1 : timeline->first;
    uint32_t last = timeline->finalize ? timeline->finalize : timeline->last;
    const uint32_t *activity = trace->activity_of.at;
    if (first + 1 < last && activity[first] != UNRECORDED && !is_call(trace, first) &&
        activity[first + 1] == UNRECORDED)
        first++;
    while (first < last && activity[first] == UNRECORDED)
        first++;
    if (last > first + 1 && activity[last - 2] == UNRECORDED && !is_call(trace, last - 1))
        last--;
    while (last > first && activity[last - 1] == UNRECORDED)
        last--;
    if (trace->times.at[first] < trace->times.at[last]) {
        *begin = earlier(*begin, trace->times.at[first]);
        *end = later(*end, trace->times.at[last]);
    }
}

void trace_find_wall(struct trace *trace)
{
    enum { FIRST_EVENT, INIT_LEAVE, RECORDED_BEGIN, MINIMA };
    enum { END, RECORDED_END, MAXIMA };
    uint64_t minima[MINIMA] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    uint64_t maxima[MAXIMA] = {0};
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        const struct rank *threads = &trace->definitions.ranks.at[rank];
        tick last_event = 0;
        uint32_t finalize = 0;
        for (uint32_t location = threads->first_location; location < threads->first_stream; location++) {
            const struct timeline *timeline = timeline_of(trace, location);
            if (timeline->first == timeline->last)
                continue;
            minima[FIRST_EVENT] = earlier(minima[FIRST_EVENT], trace->times.at[timeline->first]);
            if (timeline->init)
                minima[INIT_LEAVE] = earlier(minima[INIT_LEAVE], trace->times.at[timeline->init + 1]);
            finalize = timeline->finalize ? timeline->finalize : finalize;
            last_event = later(last_event, trace->times.at[timeline->last]);
            recorded_span(trace, timeline, &minima[RECORDED_BEGIN], &maxima[RECORDED_END]);
        }
        maxima[END] = later(maxima[END], finalize ? trace->times.at[finalize] : last_event);
    }
    all_reduce(REDUCE_MIN, minima, MINIMA);
    all_reduce(REDUCE_MAX, maxima, MAXIMA);

    trace->first_init_leave = minima[INIT_LEAVE] != UINT64_MAX ? minima[INIT_LEAVE] : minima[FIRST_EVENT];
    trace->wall_begin = trace->first_init_leave;
    trace->wall_end = maxima[END];
    trace->run_end = later(trace->wall_end, trace->first_init_leave + longest_run(trace));
    /* Hours that nobody recorded would dilute the shares of a recorded minute. */
    trace->partial = trace->definitions.ours && !trace->survey.is_survey &&
                     minima[RECORDED_BEGIN] < maxima[RECORDED_END] &&
                     (minima[RECORDED_BEGIN] > trace->wall_begin || maxima[RECORDED_END] < trace->wall_end);
    if (trace->partial) {
        trace->wall_begin = later(trace->wall_begin, minima[RECORDED_BEGIN]);
        trace->wall_end = earlier(trace->wall_end, maxima[RECORDED_END]);
    }
    if (trace->definitions.ours && !trace->survey.is_survey && minima[RECORDED_BEGIN] == UINT64_MAX)
        trace->wall_end = trace->wall_begin;
    trace->wall_end = later(trace->wall_begin, trace->wall_end);
}

void trace_free_traffic(struct trace *trace)
{
    TABLE_FREE(&trace->traffic.sends);
    TABLE_FREE(&trace->traffic.receives);
    TABLE_FREE(&trace->traffic.collectives);
    TABLE_FREE(&trace->traffic.accesses);
    TABLE_FREE(&trace->traffic.thread_steps);
    TABLE_FREE(&trace->traffic.device_dependences);
    TABLE_FREE(&trace->traffic.poll_runs);
    TABLE_FREE(&trace->traffic.of_rank);
}

void trace_free(struct trace *trace)
{
    trace_free_traffic(trace);
    TABLE_FREE(&trace->traffic.pending);
    global_definitions_free(&trace->definitions);
    if (trace->membership)
        membership_free(trace->membership);
    free(trace->membership);
    TABLE_FREE(&trace->owner_of_rank);
    measures_free(&trace->measures);
    survey_facts_free(&trace->survey);
    TABLE_FREE(&trace->samples.all);
    TABLE_FREE(&trace->samples.files);
    functions_free(&trace->functions);
    activities_free(&trace->activities);
    TABLE_FREE(&trace->times);
    TABLE_FREE(&trace->activity_of);
    TABLE_FREE(&trace->timelines);
    TABLE_FREE(&trace->device_work);
    TABLE_FREE(&trace->problems.of_rank);
    TABLE_FREE(&trace->rank_states);
}
