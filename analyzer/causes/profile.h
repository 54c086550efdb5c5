/* Time by activity within the wall, over the selected ranks. */
#pragma once

#include "analyzer/causes/usage.h"

/* Ticks unless named otherwise; the tables are by activity, and the same in every process. */
struct profile {
    TABLE(uint64_t) time, waiting, visits;
    TABLE(uint64_t) main_time;   /* on the ranks' main threads */
    TABLE(uint64_t) least, most; /* of one rank */
    struct ledger by_bin;        /* on the leader; rows are activities */
    uint64_t mpi;
    /* Time outside MPI, over the threads that call it. */
    uint64_t useful, most_useful, calling_threads;
};

/* Collective. Also sums the activities' counts over the processes. */
void profile_make(struct profile *profile, const struct replay *replay);
void profile_free(struct profile *profile);
