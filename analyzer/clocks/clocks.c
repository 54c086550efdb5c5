#include "analyzer/clocks/clocks.h"

#include "analyzer/replay/replay.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"

/* One is enough, unless a damaged trace pairs its records differently once their times have changed. */
enum { MAX_LOGICAL_ROUNDS = 3 };

static bool may_drift(const struct definitions *definitions)
{
    TABLE_EACH (rank, &definitions->ranks)
        if (rank->host != definitions->ranks.at[0].host && rank->host != NO_TEXT)
            return definitions->ours;
    return false;
}

/* Returns the number of violations. */
static uint64_t find_order(struct graph *order, const struct trace *trace)
{
    struct replay replay;
    struct selection everything;
    graph_free(order);
    selection_make(&everything, trace, NULL, 0, 0);
    replay_order(&replay, trace, &everything);
    replay_make_graph(&replay, order);
    const uint64_t violations = all_reduce_one(REDUCE_SUM, replay.problems.counts[PROBLEM_CLOCK_VIOLATIONS]);
    replay_free(&replay);
    selection_free(&everything);
    return violations;
}

void clocks_correct(struct clocks *clocks, struct trace *trace, bool logical)
{
    const bool drifts = may_drift(&trace->definitions);
    *clocks = (struct clocks){.examined = drifts || logical, .logical = logical};
    if (!clocks->examined)
        return;
    struct graph order = {0};
    uint64_t violations = clocks->violations = find_order(&order, trace);
    if (drifts) {
        progress_phase("estimating clock drift");
        remove_drift(&clocks->drift, trace, &order);
        trace_find_wall(trace);
        if (logical && clocks->drift.largest)
            violations = find_order(&order, trace);
    }
    for (int round = 0; logical && violations && round < MAX_LOGICAL_ROUNDS; round++) {
        progress_phase("correcting clocks");
        clocks->largest_shift += run_logical_clock(trace, &order);
        trace_find_wall(trace);
        const uint64_t before = violations;
        violations = find_order(&order, trace);
        if (violations >= before)
            break;
    }
    graph_free(&order);
}
