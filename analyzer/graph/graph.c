#include "analyzer/graph/graph.h"

#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"
#include "patterns/pattern.h"

static void take_signal(void *context, const void *record, void *answer)
{
    (void)answer;
    TABLE_PUSH(&((struct graph *)context)->links, *(const struct link *)record);
}

/* A wait that no link stands for, such as one for a lock, is a dependence all the same. Nothing follows one
 * in MPI_Finalize. */
static void link_remaining_waits(struct graph *graph)
{
    const struct trace *trace = graph->trace;
    struct exchange exchange = {.record_size = sizeof(struct link), .receive = take_signal, .context = graph};
    exchange_open(&exchange);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++)
        for (size_t i = span_of(graph, location)->first_wait; i < span_of(graph, location)->end_wait; i++) {
            const struct wait *wait = &graph->waits.at[i];
            if (wait->linked || wait->pattern == PATTERN_WAIT_AT_FINALIZE)
                continue;
            const struct link signal =
                signal_link(wait->late_segment, link_key(LINK_WAIT, location, (uint32_t)i));
            TABLE_PUSH(&graph->links, await_link(wait->segment, signal.key, 1));
            exchange_send(&exchange, owner_of_location(trace, wait->late_location), &signal, sizeof signal);
        }
    exchange_close(&exchange);
}

void graph_make(struct graph *graph, const struct trace *trace, wait_table *waits, link_table *links)
{
    *graph = (struct graph){.trace = trace, .waits = *waits, .links = *links};
    *waits = (wait_table){0};
    *links = (link_table){0};
    size_t end = 0;
    TABLE_EACH (timeline, &trace->timelines) {
        const size_t first = end;
        end = COUNT_UP_TO(graph->waits.at, graph->waits.count, timeline->last, leading_u32, NULL);
        TABLE_PUSH(&graph->threads, (struct thread_span){.first_wait = first, .end_wait = end});
    }
    link_remaining_waits(graph);
    SORT(graph->links.at, graph->links.count, link_order, NULL);
    end = 0;
    for (size_t i = 0; i < graph->threads.count; i++) {
        graph->threads.at[i].first_link = end;
        graph->threads.at[i].end_link = end =
            COUNT_UP_TO(graph->links.at, graph->links.count, trace->timelines.at[i].last, leading_u32, NULL);
    }
}

void graph_free(struct graph *graph)
{
    TABLE_FREE(&graph->waits);
    TABLE_FREE(&graph->links);
    TABLE_FREE(&graph->threads);
    TABLE_FREE(&graph->sparse_fences);
}

int home_of_link(const struct trace *trace, uint64_t key)
{
    if (link_family(key) == LINK_COLLECTIVE)
        return (int)(hash_mix(key) % (uint64_t)process_count());
    return owner_of_location(trace, link_owner(key));
}

const struct link *first_link_of(const struct graph *graph, uint32_t rank)
{
    const struct trace *trace = graph->trace;
    if (rank == trace->first_rank || !graph->links.count)
        return graph->links.at;
    return graph->links.at + span_of(graph, trace->definitions.ranks.at[rank - 1].end_location - 1)->end_link;
}

const struct wait *last_wait_in(const struct graph *graph, uint32_t segment)
{
    const size_t end = COUNT_UP_TO(graph->waits.at, graph->waits.count, segment, leading_u32, NULL);
    return end && graph->waits.at[end - 1].segment == segment ? &graph->waits.at[end - 1] : NULL;
}

tick waited_until(const struct graph *graph, uint32_t segment)
{
    const struct wait *wait = last_wait_in(graph, segment);
    return wait ? wait->to : graph->trace->times.at[segment];
}

bool shows_own_time(const struct graph *graph, const struct placed_sample *sample)
{
    const struct trace *trace = graph->trace;
    if (is_computation_at(trace, sample->segment) || trace->measures.is_profile)
        return true;
    const tick time = sample_time(trace, sample);
    for (size_t i = COUNT_BELOW(graph->waits.at, graph->waits.count, sample->segment, leading_u32, NULL);
         i < graph->waits.count && graph->waits.at[i].segment == sample->segment; i++)
        if (graph->waits.at[i].from <= time && time < graph->waits.at[i].to)
            return false;
    return activity_at(trace, sample->segment)->kind != ACTIVITY_UNKNOWN;
}
