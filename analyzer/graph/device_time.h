/* When two ranks are compared, the time that each waited for its device is that of the kernels and copies
 * that ran meanwhile. So the kernel that took longer is blamed, and not the longest. */
#pragma once

#include "analyzer/graph/graph.h"

typedef void device_time_taker(void *context, uint32_t activity, tick ticks);

/* Divides the part from..to of a wait for a device among the activities of the streams. */
void divide_device_wait(const struct graph *graph, const struct wait *wait, tick from, tick to,
                        device_time_taker *take, void *context);
