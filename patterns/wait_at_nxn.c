#include "patterns/pattern.h"

static struct wait_interval measure(const struct match *match)
{
    if (synchronized(match->instance))
        return until_last(match);
    return match->receives ? until(match, &match->instance->last_sender) : (struct wait_interval){0};
}

const struct pattern wait_at_nxn_pattern = {
    .id = "wait_at_nxn",
    .title = "Wait at all-to-all collective",
    .meaning = "Ranks stood in a collective that needs data from everyone, such as MPI_Allreduce, until the "
               "last one arrived.",
    .advice = "Spread the work before it evenly, call it less often, or overlap it with work using its "
              "non-blocking form.",
    .applies_to = MATCH_NXN,
    .measure = measure,
};
