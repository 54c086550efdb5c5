#include "analyzer/clocks/clocks.h"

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

/* Returns whether any time has changed. */
static bool correct_drift(struct clocks *clocks, struct trace *trace, const link_table *links)
{
    progress_phase("estimating clock drift");
    remove_drift(&clocks->drift, trace, links);
    trace_find_wall(trace);
    return clocks->drift.largest;
}

/* A survey is weighed by its times before it is replayed, and only replay_order links the two sides of an
 * inter-communicator. */
bool clocks_can_follow_replay(const struct trace *trace, bool logical)
{
    for (uint32_t scope = 0; scope < trace->definitions.scopes.count; scope++)
        if (scope_is_inter(&trace->definitions, scope))
            return false;
    return !logical && !trace->survey.is_survey && !trace->measures.is_profile &&
           may_drift(&trace->definitions);
}

bool clocks_correct_after(struct clocks *clocks, struct trace *trace, const struct replay *replay)
{
    *clocks = (struct clocks){
        .examined = true,
        .violations = all_reduce_one(REDUCE_SUM, replay->problems.counts[PROBLEM_CLOCK_VIOLATIONS])};
    return correct_drift(clocks, trace, &replay->links);
}

void clocks_correct(struct clocks *clocks, struct trace *trace, bool logical)
{
    const bool drifts = may_drift(&trace->definitions);
    *clocks = (struct clocks){.examined = drifts || logical, .logical = logical};
    if (!clocks->examined)
        return;
    struct graph order = {0};
    uint64_t violations = clocks->violations = find_order(&order, trace);
    if (drifts && correct_drift(clocks, trace, &order.links) && logical)
        violations = find_order(&order, trace);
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
