#include "analyzer/chains/last_meeting.h"

#include "analyzer/chains/pieces.h"
#include "analyzer/support/sort.h"
#include "patterns/pattern.h"

static tick time_before(const struct trace *trace, uint32_t location, uint32_t segment, uint32_t segments)
{
    return segment - timeline_of(trace, location)->first > segments ? trace->times.at[segment - segments] : 0;
}

/* All members met when the last one came, which is this thread unless it waited. */
static tick last_collective(const struct graph *graph, uint32_t location, const struct wait *wait, tick since)
{
    const struct trace *trace = graph->trace;
    const bool of_threads = patterns[wait->pattern]->between_threads;
    for (size_t i = COUNT_BELOW(graph->links.at, graph->links.count, wait->segment, leading_u32, NULL);
         i > span_of(graph, location)->first_link; i--) {
        const struct link *link = &graph->links.at[i - 1];
        if (trace->times.at[link->segment + 1] <= since)
            break;
        if (link->signals && link->awaits &&
            link_family(link->key) == (of_threads ? LINK_THREADS : LINK_COLLECTIVE) &&
            (of_threads ||
             member_side(trace->membership, link_owner(link->key), rank_of(trace, wait->late_location)) >= 0))
            return later(since, waited_until(graph, link->segment));
    }
    return since;
}

tick last_meeting_of_waiter(const struct graph *graph, uint32_t location, const struct wait *wait,
                            uint32_t segments)
{
    const struct trace *trace = graph->trace;
    const struct wait *first = &graph->waits.at[span_of(graph, location)->first_wait];
    const struct pattern *pattern = patterns[wait->pattern];
    if (wait->pattern == PATTERN_WAIT_FOR_PROGRESS && (wait == first || wait[-1].segment != wait->segment))
        return trace->times.at[wait->segment];
    if (pattern->caused_by_concurrent_work || pattern->caused_by_awaited_call)
        return wait->from;
    tick since =
        last_collective(graph, location, wait,
                        later(time_before(trace, location, wait->segment, segments), trace->wall_begin));
    for (const struct wait *past = wait; past-- > first && past->to > since;)
        if ((past->late_location == wait->late_location && past->pattern != PATTERN_WAIT_FOR_PROGRESS) ||
            (past->pattern == PATTERN_OMP_IDLE_THREADS && pattern->between_threads))
            since = past->to;
    return earlier(since, wait->from);
}

tick last_meeting(const struct graph *graph, uint32_t waiter, const struct wait *wait, uint32_t segments,
                  tick since)
{
    const uint32_t late = wait->late_location;
    const struct pattern *pattern = patterns[wait->pattern];
    since = later(since, time_before(graph->trace, late, wait->late_segment, segments));
    if (pattern->caused_by_concurrent_work || pattern->caused_by_awaited_call)
        return since;
    for (size_t i = first_wait_after(graph, late, wait->from);
         i > span_of(graph, late)->first_wait && graph->waits.at[i - 1].to > since; i--) {
        const struct wait *past = &graph->waits.at[i - 1];
        if (past->late_location == waiter && past->late_segment <= wait->segment &&
            past->pattern != PATTERN_WAIT_FOR_PROGRESS)
            since = past->to;
    }
    return since;
}
