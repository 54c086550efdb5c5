/* The messages whose two ends are both selected, each at its receiver's owner. */
#pragma once

#include "analyzer/replay/replay.h"

struct flow {
    uint32_t sender, receiver; /* locations */
    tick sent, received;       /* within the call that started it, and the one that completed it */
};

typedef TABLE(struct flow) flow_table;

/* Collective. Takes a settled replay. */
void gather_flows(flow_table *flows, const struct replay *replay);
