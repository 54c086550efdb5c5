/* Reads each recording in a process of its own, so that a crash, a hang or a lack of memory costs only that
 * one. MPI must not have been started. */
#pragma once

#include "analyzer/jobs/jobs.h"
#include "analyzer/jobs/search.h"
#include "analyzer/pipeline/analysis.h"

struct worker_options {
    size_t parallel;
    size_t timeout; /* seconds for one recording */
    struct analysis_options analysis;
};

/* One for each recording, in their order. Their texts lie in the pool, or in trees that are added to the
 * array `trees`. */
struct saved_summary_list summarize_all(struct pool *pool, json_t *trees, const recording_table *recordings,
                                        const struct worker_options *options);
