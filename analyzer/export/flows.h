/* The messages whose two ends are both selected, each at its receiver's owner. */
#pragma once

#include "analyzer/graph/graph.h"
#include "analyzer/load/selection.h"

struct flow {
    uint32_t receiver, sender; /* locations */
    tick sent, received;       /* within the call that started it, and the one that completed it */
};

typedef TABLE(struct flow) flow_table;

/* A sort key. */
static inline uint64_t time_of_receipt(const void *flow, const void *context)
{
    (void)context;
    return ((const struct flow *)flow)->received;
}

/* Collective. Takes a settled replay. */
void gather_flows(flow_table *flows, const struct graph *graph, const struct selection *selection);
