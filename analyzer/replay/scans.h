/* Prefix reductions, where each member depends on the lower ranks only. */
#pragma once

#include "analyzer/replay/replay.h"

struct scan_member {
    uint64_t instance;   /* the scope and the number */
    struct moment enter; /* none if it sends nothing; on the way back, the latest of the lower ranks */
    uint32_t position, rank;
    uint32_t call;
    uint32_t nonblocking;
};

typedef TABLE(struct scan_member) scan_members;

/* Collective. Takes the owned members of whole instances, and frees them. */
void replay_scans(struct replay *replay, scan_members *members);
