#include "patterns/pattern.h"

static struct wait_interval measure(const struct match *match)
{
    if (!synchronized(match->instance))
        return (struct wait_interval){0};
    return (struct wait_interval){match->instance->first_out, match->leave, NULL};
}

const struct pattern nxn_completion_pattern = {
    .id = "nxn_completion",
    .title = "All-to-all completion",
    .meaning = "Ranks were still inside an all-to-all collective after the first one had left it.",
    .advice = "Even out the data per rank, and check that ranks do not share cores.",
    .completion = true,
    .applies_to = MATCH_NXN,
    .measure = measure,
};
