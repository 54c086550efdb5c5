#include "analyzer/result/result.h"

#include "analyzer/result/values.h"
#include "analyzer/support/parallel.h"

enum { REPORT_FORMAT = 1 };

static void add_totals(struct result *result)
{
    const struct trace *trace = result->trace;
    const uint64_t *counts = result->replay->counts;
    const uint64_t *problems = result->replay->problems.counts;
    const uint64_t rma_operations = all_reduce_one(REDUCE_SUM, trace->traffic.rma_operations);
    const double wall = (double)(result->selection->end - result->selection->begin);
    set_field(
        result->root, "seconds",
        json_pack("{s:o, s:o, s:o, s:o}", "wall", seconds_value(result, wall), "total",
                  seconds_value(result, wall * result->selection->rank_count - (double)result->unrecorded),
                  "mpi", seconds_value(result, (double)result->profile->mpi), "waiting",
                  seconds_value(result, (double)result->waiting)));
    if (result->unrecorded) {
        set_field(json_object_get(result->root, "seconds"), "unrecorded",
                  seconds_value(result, (double)result->unrecorded));
        set_field(result->root, "unrecorded_by_rank",
                  seconds_list(result, result->profile->unrecorded.at, trace->definitions.ranks.count));
    }
    const struct {
        const char *key;
        uint64_t count;
    } fields[] = {
        {"messages", counts[COUNT_MESSAGES]},
        {"unmatched_messages", problems[PROBLEM_UNMATCHED_MESSAGES] + problems[PROBLEM_NEVER_RECEIVED]},
        {"collectives", counts[COUNT_COLLECTIVES]},
        {"rma_operations", rma_operations},
        {"pairwise_syncs", counts[COUNT_SYNCS]},
        {"unneeded_pairwise_syncs", counts[COUNT_UNNEEDED_SYNCS]},
        {"clock_violations", problems[PROBLEM_CLOCK_VIOLATIONS]},
        {"left_out", problems[PROBLEM_LEFT_OUT]},
    };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        set_field(json_object_get(result->root, "counts"), fields[i].key,
                  json_integer((json_int_t)fields[i].count));
}

json_t *result_build(struct result *result)
{
    const struct trace *trace = result->trace;
    result->zero = json_real(0);
    TABLE_ZEROS(&result->names, trace->definitions.strings.strings.count);
    result->root = json_pack("{s:i, s:I, s:I, s:b, s:[], s:{}, s:{}, s:[], s:[], s:{}, s:[]}", "format",
                             REPORT_FORMAT, "ranks", (json_int_t)trace->definitions.ranks.count, "events",
                             (json_int_t)trace->events, "complete", true, "warnings", "seconds", "counts",
                             "patterns", "causes", "critical_path", "stuck");
    require_memory(result->root && result->zero);

    if (!result->causes)
        json_object_del(result->root, "critical_path");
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
        add_profile(result);
        add_run(result);
        add_clocks(result);
        add_stuck(result);
        add_measures(result);
    }

    TABLE_EACH (name, &result->names)
        json_decref(*name);
    TABLE_FREE(&result->names);
    TABLE_FREE(&result->counters);
    json_decref(result->zero);
    if (is_root_process())
        return result->root;
    json_decref(result->root);
    return NULL;
}
