/* What the periods of a result say about the course of the run. docs/course.md has the method. */
#pragma once

#include "analyzer/findings/series.h"
#include "analyzer/model/queries.h"

/* Periods first..end, without the last. */
struct span {
    size_t first, end;
};

/* As far as the result has those periods. */
struct span span_of_stage(const struct saved_result *result, const struct saved_stage *stage);
/* Its times, and its main cause if that is notable; not yet the ranks. */
struct saved_stage summarize_span(const struct saved_result *result, struct span span);
/* Adds a cause's cost in the span to a list by rank, which may be empty at first. */
void add_late_ranks(const struct saved_result *result, struct pool *pool,
                    const struct saved_main_cause *cause, struct span span, struct saved_numbers *by_rank);
/* The time that costs are a share of: they include the waiting of threads, so this has their time too. */
double time_of_threads(const struct saved_result *result, const struct saved_times *times);
double other_mpi_seconds(const struct saved_times *times);

/* The periods that were recorded well enough to compare. */
struct usable_periods {
    size_t at[LONGEST_SERIES], count;
    size_t dependent; /* this many neighbours may show the same time step, or the same burst of a survey */
};

struct usable_periods usable_periods(const struct saved_result *result);

/* In order of time, and at least one. Their lists lie in the pool. */
struct saved_stage_list find_stages(const struct saved_result *result, struct pool *pool);
