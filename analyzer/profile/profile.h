/* Time by activity within the wall, over the selected ranks. */
#pragma once

#include "analyzer/graph/graph.h"
#include "analyzer/load/selection.h"
#include "analyzer/support/sparse_sums.h"

/* Ticks unless named otherwise; the tables are by activity, and the same in every process. */
struct profile {
    TABLE(uint64_t) time, waiting, visits;
    TABLE(uint64_t) main_time;   /* on the ranks' main threads */
    TABLE(uint64_t) least, most; /* of one rank */
    struct sparse_sums by_bin;   /* on the root; rows are activities */
    uint64_t mpi;
    TABLE(uint64_t) unrecorded; /* by rank, of its main thread */
    uint64_t unrecorded_in_threads;
    /* Over the threads that call MPI: their recorded time, and the part outside MPI. The most of one thread
     * is scaled up to the wall, if it was not recorded all the time. */
    uint64_t recorded, useful, most_useful;
    uint64_t useful_in_device_calls;
};

/* Collective. Fills an all-zero profile. */
void profile_make(struct profile *profile, const struct graph *graph, const struct selection *selection);
void profile_free(struct profile *profile);
