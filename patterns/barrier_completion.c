#include "patterns/pattern.h"

static struct wait_interval measure(const struct match *match)
{
    return (struct wait_interval){later(match->instance->first_out, match->instance->last.time), match->leave,
                                  NULL};
}

const struct pattern barrier_completion_pattern = {
    .id = "barrier_completion",
    .title = "Barrier completion",
    .meaning = "Ranks were still inside a barrier after the first one had left it.",
    .advice = "Check that ranks do not share cores, and use fewer barriers.",
    .completion = true,
    .applies_to = MATCH_BARRIER,
    .measure = measure,
};
