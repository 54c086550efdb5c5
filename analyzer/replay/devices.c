/* The waiting between a rank's threads and its streams, which all belong to this process. */
#include "analyzer/replay/replay.h"

/* A stream waits for what comes last, the launch or other work. That is no waiting of the program's, but
 * costs and the critical path pass through it. */
static void match_stream(struct replay *replay, uint32_t segment, struct moment last)
{
    const struct match match = match_of(replay->trace, MATCH_STREAM, segment);
    const struct wait_interval idle = until(&match, &last);
    if (found(idle))
        TABLE_PUSH(&replay->waits, (struct wait){segment, PATTERN_DEVICE_IDLE, true, NO_FLAW, last.location,
                                                 last.segment, idle.from, idle.to});
}

static void match_dependences(struct replay *replay, uint32_t rank, const struct device_dependence *first,
                              const struct device_dependence *end)
{
    const struct trace *trace = replay->trace;
    const uint32_t segment = first->segment, location = location_of(trace, rank, segment);
    const uint64_t key = link_key(LINK_DEVICE, location, segment);
    struct moment last = {0};
    uint32_t signals = 0;
    for (const struct device_dependence *each = first; each < end; each++) {
        const struct moment awaited = {trace->times.at[each->awaited],
                                       location_of(trace, rank, each->awaited), each->awaited};
        if (awaited.location == location)
            continue;
        TABLE_PUSH(&replay->links, signal_link(awaited.segment, key));
        keep_latest(&last, &awaited);
        signals++;
    }
    if (!signals)
        return;
    TABLE_PUSH(&replay->links, await_link(segment, key, signals));
    struct match match = match_of(trace, MATCH_DEVICE, segment);
    match.partner = last;
    if (is_stream(trace, location))
        match_stream(replay, segment, last);
    else
        replay_match(replay, rank, segment, &match, true);
}

static void match_idleness(struct replay *replay, uint32_t rank)
{
    const struct trace *trace = replay->trace;
    const struct rank *locations = &trace->definitions.ranks.at[rank];
    for (uint32_t location = locations->first_stream; location < locations->end_location; location++) {
        const struct timeline *stream = timeline_of(trace, location);
        for (uint32_t segment = stream->first + 1; segment + 1 < stream->last; segment++) {
            const struct match match = match_of(trace, MATCH_STREAM, segment);
            if (activity_at(trace, segment)->kind == ACTIVITY_STREAM_IDLE)
                replay_match(replay, rank, segment, &match, true);
        }
    }
}

void replay_devices(struct replay *replay)
{
    const struct trace *trace = replay->trace;
    const struct device_dependence *all = trace->traffic.device_dependences.at;
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        const size_t stop = traffic_of(trace, rank + 1)->device_dependences;
        for (size_t first = traffic_of(trace, rank)->device_dependences, end = first; first < stop;
             first = end) {
            while (end < stop && all[end].segment == all[first].segment)
                end++;
            if (activity_at(trace, all[first].segment)->kind != ACTIVITY_UNKNOWN)
                match_dependences(replay, rank, all + first, all + end);
        }
        match_idleness(replay, rank);
    }
}
