#include "patterns/pattern.h"

static struct wait_interval measure(const struct match *match)
{
    return match->is_root ? until(match, &match->instance->last_sender) : (struct wait_interval){0};
}

const struct pattern early_reduce_pattern = {
    .id = "early_reduce",
    .title = "Early reduce",
    .meaning = "The root of a reduction or gather waited for the last contribution.",
    .advice =
        "Spread the work before it evenly, or let the root go on working with MPI_Ireduce or MPI_Igather.",
    .applies_to = MATCH_REDUCE,
    .measure = measure,
};
