/* Adds up this process's waits for the report. */
#pragma once

#include "analyzer/graph/graph.h"
#include "analyzer/load/selection.h"
#include "analyzer/support/sparse_sums.h"
#include "patterns/pattern.h"

enum { WORST_INSTANCES = 5, MAP_ROWS = 128, MAP_COLUMNS = 200, ACTIVITY_BITS = 24 };

struct worst_wait {
    tick ticks;
    uint32_t location;
    struct wait wait;
};

struct pattern_tally {
    TABLE(uint64_t) by_rank, by_late_rank;    /* ticks; empty until the first instance */
    struct worst_wait worst[WORST_INSTANCES]; /* longest first */
};

struct tally {
    const struct trace *trace;
    const struct selection *selection;
    struct pattern_tally patterns[PATTERN_COUNT];
    struct sparse_sums sites; /* rows by site_row, columns by bin */
    uint32_t map_ranks;       /* ranks in each row of the two maps */
    tick column_ticks;
    TABLE(uint64_t) heat_map, wait_matrix;
};

static inline uint64_t site_row(enum pattern_id pattern, uint32_t activity)
{
    return (uint64_t)pattern << ACTIVITY_BITS | activity;
}

void tally_start(struct tally *tally, const struct trace *trace, const struct selection *selection);
void tally_add(struct tally *tally, uint32_t location, const struct wait *wait);
/* Keeps `candidate` if it is among the longest. Ties go the same way for any number of processes. */
void rank_among_worst(struct worst_wait worst[WORST_INSTANCES], const struct worst_wait *candidate);
/* Collective. Sums all but the worst instances over the processes. */
void tally_gather(struct tally *tally);
void tally_free(struct tally *tally);
