#include "analyzer/result/result.h"

#include "analyzer/result/values.h"
#include "analyzer/support/parallel.h"

static void add_totals(struct result *result)
{
    const struct trace *trace = result->trace;
    const uint64_t *counts = result->replay->counts;
    const uint64_t *problems = result->replay->problems.counts;
    const uint64_t rma_operations = all_reduce_one(REDUCE_SUM, trace->traffic.rma_operations);
    const double wall = (double)(result->selection->end - result->selection->begin);
    struct saved_times *times = PUT(result->saved, seconds);
    SET(times, wall, seconds_value(result, wall));
    SET(times, total,
        seconds_value(result, wall * result->selection->rank_count - (double)result->unrecorded));
    SET(times, mpi, seconds_value(result, (double)result->profile->mpi));
    SET(times, waiting, seconds_value(result, (double)result->waiting));
    if (result->unrecorded) {
        SET(times, unrecorded, seconds_value(result, (double)result->unrecorded));
        SET(result->saved, unrecorded_by_rank,
            seconds_list(result, result->profile->unrecorded.at, trace->definitions.ranks.count));
    }
    struct saved_counts *saved = PUT(result->saved, counts);
    SET(saved, messages, (double)counts[COUNT_MESSAGES]);
    SET(saved, unmatched_messages,
        (double)(problems[PROBLEM_UNMATCHED_MESSAGES] + problems[PROBLEM_NEVER_RECEIVED]));
    SET(saved, collectives, (double)counts[COUNT_COLLECTIVES]);
    SET(saved, rma_operations, (double)rma_operations);
    SET(saved, pairwise_syncs, (double)counts[COUNT_SYNCS]);
    SET(saved, unneeded_pairwise_syncs, (double)counts[COUNT_UNNEEDED_SYNCS]);
    SET(saved, clock_violations, (double)problems[PROBLEM_CLOCK_VIOLATIONS]);
    SET(saved, left_out, (double)problems[PROBLEM_LEFT_OUT]);
}

void start_names(struct result *result)
{
    const struct definitions *definitions = &result->trace->definitions;
    TABLE_ZEROS(&result->names, definitions->strings.strings.count);
    TABLE_ZEROS(&result->roles, definitions->strings.strings.count);
    SET(result->saved, openmp, false);
    TABLE_EACH (region, &definitions->regions)
        if (region->construct != OMP_NONE) {
            result->roles.at[region->name] = role_of_construct(region->construct);
            result->roles.at[definitions->idle_name] = PATH_OPENMP;
            result->saved->openmp = true;
        }
}

void free_names(struct result *result)
{
    TABLE_FREE(&result->names);
    TABLE_FREE(&result->roles);
}

struct saved_result *result_build(struct result *result)
{
    const struct trace *trace = result->trace;
    struct saved_result *saved = result->saved = result_new();
    result->pool = result_pool(saved);
    start_names(result);
    SET(saved, format, REPORT_FORMAT);
    SET(saved, ranks, trace->definitions.ranks.count);
    SET(saved, events, (double)trace->events);
    SET(saved, complete, true);
    /* These lists are written even when they are empty. */
    saved->has_warnings = saved->has_patterns = saved->has_causes = saved->has_stuck = true;

    TABLE_EACH (ticks, &result->profile->unrecorded)
        result->unrecorded += *ticks;
    add_warnings(result);
    if (result->causes)
        gather_patterns(result);
    add_totals(result);
    gather_threads(result);
    gather_measures(result);
    if (is_root_process()) {
        add_causes(result);
        add_excess(result);
        add_course(result);
        add_functions(result);
        add_profile(result);
        add_mpi_functions(result);
        add_windows(result);
        add_devices(result);
        add_flaws(result);
        add_run(result);
        add_clocks(result);
        add_stuck(result);
        add_measures(result);
    }
    gather_survey(result);

    free_names(result);
    TABLE_FREE(&result->counters);
    sums_free(&result->instructions);
    record_finish(&shape_result, saved);
    if (is_root_process())
        return saved;
    result_free(saved);
    return NULL;
}
