/* Where the chain of every wait ends. */
#pragma once

#include "analyzer/chains/hops.h"

struct wait_cause {
    uint32_t location;
    uint32_t next; /* ID_NONE at the end; otherwise the chain runs in a circle, and no cause is known */
    uint32_t activity, context, reason; /* of the last hop's main_part; the first is ID_NONE without one */
};

typedef TABLE(struct wait_cause) wait_cause_table;

/* Collective. Gives an entry for each of the graph's waits. */
void find_wait_causes(const struct graph *graph, wait_cause_table *causes);
