/* MPI time and waiting in each period, over the selected ranks. */
#pragma once

#include "analyzer/graph/graph.h"
#include "analyzer/graph/periods.h"
#include "patterns/pattern.h"

/* Ticks, and the same in every process. */
struct period_times {
    struct periods periods;
    uint64_t mpi[COURSE_PERIODS];
    uint64_t waiting[PATTERN_COUNT * COURSE_PERIODS]; /* by top-level pattern, then period */
};

/* Collective. */
void period_times_make(struct period_times *times, const struct graph *graph,
                       const struct selection *selection);
