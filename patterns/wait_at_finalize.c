#include "patterns/pattern.h"

const struct pattern wait_at_finalize_pattern = {
    .id = "wait_at_finalize",
    .title = "Wait at finalize",
    .meaning = "Ranks had finished and waited for the last one to end.",
    .advice = "Share out what the last ranks do at the end, such as writing results.",
    .applies_to = MATCH_FINALIZE,
    .measure = until_last,
};
