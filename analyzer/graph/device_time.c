#include "analyzer/graph/device_time.h"

#include "common/min_max.h"

/* Goes back in time, and changes to the stream that the one at hand waited for. Each change goes to an
 * earlier moment, so this ends whatever the clocks say. */
void divide_device_wait(const struct graph *graph, const struct wait *wait, tick from, tick to,
                        device_time_taker *take, void *context)
{
    const struct trace *trace = graph->trace;
    uint32_t stream = wait->late_location, segment = wait->late_segment;
    from = later(from, wait->from);
    to = earlier(to, wait->to);
    while (from < to && segment-- > timeline_of(trace, stream)->first) {
        if (trace->times.at[segment] >= to)
            continue;
        const struct wait *idle = last_wait_in(graph, segment);
        const bool changes = idle && is_stream(trace, idle->late_location) &&
                             trace->times.at[idle->late_segment - 1] < earlier(to, idle->to);
        const tick begin = later(from, changes ? earlier(to, idle->to) : trace->times.at[segment]);
        take(context, trace->activity_of.at[segment], to - begin);
        to = begin;
        if (changes) {
            stream = idle->late_location;
            segment = idle->late_segment;
        }
    }
    if (from < to)
        take(context, UNRECORDED, to - from);
}
