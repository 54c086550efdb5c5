/* Reduces a result to what the ranking needs. */
#pragma once

#include "analyzer/jobs/jobs.h"

/* Adds the figures and the top finding, and the status unless there is one. They point into the pool and the
 * result. */
void summarize(struct pool *pool, struct saved_summary *summary, const struct saved_result *result);
