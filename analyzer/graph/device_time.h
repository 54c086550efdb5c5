/* When two ranks are compared, the time that each waited for its device is that of the kernels and copies
 * that ran meanwhile. So the kernel that took longer is blamed, and not the longest. */
#pragma once

#include "analyzer/graph/graph.h"

typedef void device_time_taker(void *context, uint32_t activity, tick ticks);

/* A host's or a stream's. */
static inline bool awaits_stream(const struct trace *trace, const struct wait *wait)
{
    return (wait->pattern == PATTERN_WAIT_FOR_DEVICE || wait->pattern == PATTERN_DEVICE_IDLE) &&
           is_stream(trace, wait->late_location);
}

/* Divides the part from..to of such a wait among the activities of the streams. */
void divide_device_wait(const struct graph *graph, const struct wait *wait, tick from, tick to,
                        device_time_taker *take, void *context);
