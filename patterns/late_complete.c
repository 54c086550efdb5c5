#include "patterns/pattern.h"

static struct wait_interval measure(const struct match *match)
{
    struct wait_interval waiting = early_wait_pattern.measure(match);
    waiting.from = later(waiting.from, match->last_operation);
    return waiting;
}

const struct pattern late_complete_pattern = {
    .id = "late_complete",
    .parent = &early_wait_pattern,
    .title = "Late complete",
    .meaning = "The transfers were all issued, but the accessing rank kept its epoch open.",
    .advice = "Call MPI_Win_complete right after the last transfer, and compute afterwards.",
    .applies_to = MATCH_EXPOSURE,
    .measure = measure,
};
