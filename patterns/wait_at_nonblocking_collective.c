#include "patterns/pattern.h"

static struct wait_interval measure(const struct match *match)
{
    /* The rule is that of the blocking form. */
    for (size_t i = 0; i < PATTERN_COUNT; i++)
        if (patterns[i]->applies_to == match->started_as && !patterns[i]->completion)
            return patterns[i]->measure(match);
    return (struct wait_interval){0};
}

const struct pattern wait_at_nonblocking_collective_pattern = {
    .id = "wait_at_nonblocking_collective",
    .title = "Wait at non-blocking collective",
    .meaning = "A rank waited for a non-blocking collective that another rank had not started yet.",
    .advice =
        "Start the collective earlier on the late ranks, or do more work between starting it and waiting.",
    .applies_to = MATCH_NONBLOCKING,
    .measure = measure,
};
