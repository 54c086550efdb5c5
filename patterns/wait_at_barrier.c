#include "patterns/pattern.h"

const struct pattern wait_at_barrier_pattern = {
    .id = "wait_at_barrier",
    .title = "Wait at barrier",
    .meaning = "Ranks stood in a barrier until the last one arrived.",
    .advice = "Spread the work before the barrier evenly, or remove the barrier if no result depends on it.",
    .applies_to = MATCH_BARRIER,
    .measure = until_last,
};
