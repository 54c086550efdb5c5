/* `clocks`: what was corrected, and how sure the times are now. */
#include "analyzer/clocks/clocks.h"
#include "analyzer/result/values.h"
#include "common/min_max.h"

static json_t *drift_value(const struct result *result, const struct drift *drift)
{
    const bool bounded = drift->coverage > 0;
    return json_pack("{s:i, s:o, s:o, s:o, s:f}", "hosts", (int)drift->hosts, "corrected",
                     seconds_value(result, (double)drift->largest), "uncertainty",
                     bounded ? seconds_value(result, (double)drift->uncertainty) : json_null(),
                     "worst_uncertainty",
                     bounded ? seconds_value(result, (double)drift->worst_uncertainty) : json_null(),
                     "coverage", drift->coverage);
}

void add_clocks(struct result *result)
{
    const struct clocks *clocks = result->clocks;
    if (!clocks->examined)
        return;
    const uint64_t left = result->replay->problems.counts[PROBLEM_CLOCK_VIOLATIONS];
    json_t *facts = json_object();
    set_field(facts, "violations_removed",
              json_integer((json_int_t)(clocks->violations - min_u64(clocks->violations, left))));
    if (clocks->logical)
        set_field(facts, "largest_shift", seconds_value(result, (double)clocks->largest_shift));
    if (clocks->drift.hosts)
        set_field(facts, "drift", drift_value(result, &clocks->drift));
    set_field(result->root, "clocks", facts);
}
