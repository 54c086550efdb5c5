/* `clocks`: what was corrected, and how sure the times are now. */
#include "analyzer/clocks/clocks.h"
#include "analyzer/result/values.h"
#include "common/min_max.h"

static struct saved_drift drift_value(const struct result *result, const struct drift *drift)
{
    const bool bounded = drift->coverage > 0;
    struct saved_drift saved = {0};
    SET(&saved, hosts, (double)drift->hosts);
    SET(&saved, corrected, seconds_value(result, (double)drift->largest));
    SET_OR_NULL(&saved, uncertainty, bounded, seconds_value(result, (double)drift->uncertainty));
    SET_OR_NULL(&saved, worst_uncertainty, bounded, seconds_value(result, (double)drift->worst_uncertainty));
    SET(&saved, coverage, drift->coverage);
    return saved;
}

void add_clocks(struct result *result)
{
    const struct clocks *clocks = result->clocks;
    if (!clocks->examined)
        return;
    const uint64_t left = result->replay->problems.counts[PROBLEM_CLOCK_VIOLATIONS];
    struct saved_clocks *facts = PUT(result->saved, clocks);
    SET(facts, violations_removed, (double)(clocks->violations - min_u64(clocks->violations, left)));
    if (clocks->logical)
        SET(facts, largest_shift, seconds_value(result, (double)clocks->largest_shift));
    if (clocks->drift.hosts)
        SET(facts, drift, drift_value(result, &clocks->drift));
}
