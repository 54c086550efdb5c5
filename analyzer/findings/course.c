/* Sums over the periods of a result. */
#include "analyzer/findings/course.h"

#include "common/min_max.h"

#include <math.h>

#define NOTABLE_CAUSE 0.01 /* of a span's time */
#define WELL_RECORDED 0.25 /* of the best recorded period */

struct span span_of_stage(const struct saved_result *result, const struct saved_stage *stage)
{
    const size_t count = result->course.periods.count, first = min_u64(stage->first_period, count);
    return (struct span){first, first + min_u64(stage->periods, count - first)};
}

double time_of_threads(const struct saved_result *result, const struct saved_times *times)
{
    return times->total * fmax(share_of(result->seconds.thread_total, result->seconds.total), 1);
}

double other_mpi_seconds(const struct saved_times *times)
{
    return fmax(times->mpi - times->waiting + times->thread_waiting + times->device_waiting, 0);
}

struct saved_stage summarize_span(const struct saved_result *result, struct span span)
{
    struct saved_stage stage = {0};
    SET(&stage, first_period, span.first);
    SET(&stage, periods, span.end - span.first);
    struct saved_times *times = PUT(&stage, seconds);
    for (size_t i = span.first; i < span.end; i++) {
        const struct saved_period *period = &result->course.periods.at[i];
        if (i == span.first)
            SET(&stage, start, period->start);
        ADD(times, wall, period->seconds.wall);
        ADD(times, total, period->seconds.total);
        ADD(times, mpi, period->seconds.mpi);
        ADD(times, waiting, period->seconds.waiting);
        if (period->seconds.has_thread_waiting)
            ADD(times, thread_waiting, period->seconds.thread_waiting);
        if (period->seconds.has_device_waiting)
            ADD(times, device_waiting, period->seconds.device_waiting);
    }
    EACH (cause, &result->course.causes) {
        double seconds = 0;
        for (size_t i = span.first; i < span.end; i++)
            seconds += number_at(&cause->by_period, i);
        if (seconds > fmax(stage.cause_seconds, NOTABLE_CAUSE * time_of_threads(result, times))) {
            SET(&stage, cause, cause_index);
            SET(&stage, cause_seconds, seconds);
        }
    }
    return stage;
}

/* The cause's cost by rank over the whole run; NULL where the result has no room for it. */
static const struct saved_numbers *whole_run_of(const struct saved_result *result,
                                                const struct saved_main_cause *cause)
{
    const struct saved_excess *entry = excess_entry_of(result, cause->reason, cause->function);
    if (entry)
        return &entry->by_rank;
    return cause->has_cause && cause->cause < result->causes.count ? &result->causes.at[cause->cause].by_rank
                                                                   : NULL;
}

void add_late_ranks(const struct saved_result *result, struct pool *pool,
                    const struct saved_main_cause *cause, struct span span, struct saved_numbers *by_rank)
{
    const struct saved_numbers *whole_run = whole_run_of(result, cause);
    if (!whole_run)
        return;
    while (by_rank->count < whole_run->count)
        APPEND(pool, by_rank, 0);
    const size_t width = max_u64(result->course.ranks_per_group, 1);
    /* The ranks of a group share its cost as they do over the whole run. */
    for (size_t first = 0; first < whole_run->count; first += width) {
        const size_t end = min_u64(first + width, whole_run->count);
        double seconds = 0, whole = 0;
        for (size_t period = span.first; period < span.end && period < cause->late.count; period++)
            seconds += number_at(&cause->late.at[period], first / width);
        for (size_t rank = first; rank < end; rank++)
            whole += whole_run->at[rank];
        for (size_t rank = first; rank < end; rank++)
            by_rank->at[rank] +=
                seconds * (whole > 0 ? whole_run->at[rank] / whole : 1 / (double)(end - first));
    }
}

struct usable_periods usable_periods(const struct saved_result *result)
{
    const struct saved_period_list *periods = &result->course.periods;
    struct usable_periods usable = {.dependent = 1};
    double best = 0;
    EACH (period, periods)
        best = fmax(best, period->seconds.total);
    ranking stretches = {0};
    EACH (period, periods)
        if (period->seconds.total > WELL_RECORDED * best && periods->count <= LONGEST_SERIES) {
            usable.at[usable.count++] = period_index;
            ranking_add(&stretches, period, share_of(period->stretch_seconds, period->seconds.wall));
        }
    ranking_sort(&stretches);
    if (stretches.count) {
        const double length = fmax(stretches.at[stretches.count / 2].value,
                                   share_of((double)periods->count, result->survey.bursts));
        usable.dependent = (size_t)fmin(fmax(round(length), 1), LONGEST_SERIES);
    }
    TABLE_FREE(&stretches);
    return usable;
}
