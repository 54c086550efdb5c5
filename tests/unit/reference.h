/* A plain, serial reading of docs/causes.md, for comparison with the analyzer. It shares no code with that,
 * and does not read a trace: its run is a table. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MODEL_RANKS = 6, MODEL_SPANS = 1024, MODEL_REGIONS = 3 };
/* Activities. The regions come first. */
enum { BSEND = MODEL_REGIONS, SSEND, RECV, BARRIER, ALLREDUCE, BCAST, REDUCE, FINALIZE, MODEL_ACTIVITIES };

struct span_id {
    int rank, index;
};

/* A region or a call. A rank's spans follow each other without a gap, from time 0. */
struct span {
    int activity;
    int64_t begin, end;
    int64_t waited;      /* from `begin` on */
    struct span_id late; /* the call that it waited for */
    unsigned members;    /* a bit for each rank of a barrier or all-reduce */
    int needed_count;
    struct span_id needed[MODEL_RANKS]; /* the calls before whose beginning it cannot go on */
};

struct model {
    int ranks, counts[MODEL_RANKS];
    double latency; /* of a message */
    struct span spans[MODEL_RANKS][MODEL_SPANS];
};

struct reference {
    double costs[MODEL_ACTIVITIES][MODEL_RANKS], direct_costs[MODEL_ACTIVITIES];
    double critical_path[MODEL_ACTIVITIES][MODEL_RANKS];
    double ideal_wall, balanced_wall[MODEL_REGIONS];
};

void reference_of(const struct model *model, struct reference *reference);
