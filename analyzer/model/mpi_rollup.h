/* Sums call sites by MPI function, for `mpi_functions`. */
#pragma once

#include "analyzer/model/result.h"
#include "common/string_table.h"

struct mpi_call_site {
    saved_text function, caller, source; /* borrowed by the list; the last two may be "" */
    double seconds, calls, waiting_seconds;
    bool has_calls, has_waiting;
};

struct rolled_caller {
    size_t function;
    struct saved_share share;
    double largest; /* the seconds of the site that gave the source */
};

/* Starts as all zeros but for the pool. */
struct mpi_rollup {
    struct pool *pool;
    struct saved_mpi_function_list functions; /* by number in `names` */
    TABLE(struct rolled_caller) callers;      /* by number in `pairs` */
    struct string_table names, pairs;
};

void mpi_rollup_add(struct mpi_rollup *rollup, const struct mpi_call_site *site);
/* The sorted list, which lies in the pool. Frees the rest. */
struct saved_mpi_function_list mpi_rollup_finish(struct mpi_rollup *rollup);

/* The result's own list. Where it has none, as in an older report, the sums of the sites in `profile`. */
struct saved_mpi_function_list mpi_functions_of(struct pool *pool, const struct saved_result *result);
