/* `threads`: the waiting of each thread, where ranks have several. */
#include "analyzer/result/values.h"
#include "analyzer/support/parallel.h"

static void add_up(const struct result *result, struct sparse_sums *waiting)
{
    const struct trace *trace = result->trace;
    uint32_t location = trace->first_location;
    TABLE_EACH (wait, &result->graph->waits) {
        while (timeline_of(trace, location)->last < wait->segment)
            location++;
        const uint32_t rank = rank_of(trace, location);
        if (is_threaded(trace, rank) && counts_as_waiting(wait))
            sums_add(waiting, location, wait->pattern,
                     whole_ticks(selected_ticks(result->selection, rank, wait->from, wait->to)), 1);
    }
}

static struct saved_thread thread_value(const struct result *result, const struct sparse_sums *waiting,
                                        uint32_t location)
{
    const uint32_t rank = rank_of(result->trace, location);
    const struct sums_row row = sums_find_row(waiting, location);
    struct saved_thread thread = {0};
    SET(&thread, rank, rank);
    SET(&thread, thread, thread_number(result->trace, location));
    struct saved_named_numbers *seconds = PUT(&thread, patterns);
    for (const struct cell *cell = row.cells; cell != row.end; cell++)
        if (cell->sum)
            named_add(result->pool, seconds, patterns[cell_column(cell)]->id,
                      seconds_value(result, ticks_in(cell->sum)));
    return thread;
}

/* A main thread counts for the whole wall, as its rank does, and another for as long as it was there. */
static uint64_t own_thread_ticks(const struct result *result)
{
    const struct trace *trace = result->trace;
    const struct selection *selection = result->selection;
    uint64_t ticks = 0;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct timeline *timeline = timeline_of(trace, location);
        if (selection->ranks.at[rank_of(trace, location)] && !is_stream(trace, location))
            ticks += !is_main_thread(trace, location)
                         ? overlap(trace->times.at[timeline->first], trace->times.at[timeline->last],
                                   selection->begin, selection->end)
                         : selection->end - selection->begin;
    }
    return ticks;
}

void gather_threads(struct result *result)
{
    const struct trace *trace = result->trace;
    if (!has_threads(trace))
        return;
    struct sparse_sums waiting = {0};
    add_up(result, &waiting);
    sums_gather(&waiting);
    struct saved_thread_list list = {0};
    const uint64_t total =
        all_reduce_one(REDUCE_SUM, own_thread_ticks(result)) - result->profile->unrecorded_in_threads;
    for (uint32_t location = 0; is_root_process() && location < trace->definitions.locations.count;
         location++) {
        const uint32_t rank = rank_of(trace, location);
        if (result->selection->ranks.at[rank] && is_threaded(trace, rank) && !is_stream(trace, location))
            APPEND(result->pool, &list, thread_value(result, &waiting, location));
    }
    sums_free(&waiting);
    SET(result->saved, threads, list);
    struct saved_times *seconds = &result->saved->seconds;
    SET(seconds, thread_total, seconds_value(result, (double)total));
    SET(seconds, thread_waiting, seconds_value(result, (double)result->thread_waiting));
}
