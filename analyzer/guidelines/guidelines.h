/* Checks the MPI library against self-consistent performance guidelines. */
#pragma once

#include "analyzer/guidelines/operations.h"
#include "analyzer/guidelines/outcome.h"

#include <stdint.h>

enum { MAX_SIZES = 64 };

struct guideline_options {
    bool left_out[OPERATION_COUNT];    /* by index into `operations` */
    uint64_t sizes[MAX_SIZES];         /* rising; bytes between a pair of ranks */
    size_t size_count;                 /* 0 for the default sizes */
    bool from_trace;                   /* check what `report` used instead of `sizes` */
    const struct saved_result *report; /* on the root */
    bool self_check;
    double effect;   /* the least slowdown that counts: 0.1 is 10% */
    double budget;   /* seconds */
    uint64_t memory; /* bytes of buffers in each process */
};

/* Every process calls this, and there are two or more. On success the root has `result`, which points into
 * the pool and the report. On failure it is false everywhere, and the cause was said once. */
bool check_guidelines(const struct guideline_options *options, struct pool *pool,
                      struct saved_guidelines *result);
