#include "patterns/pattern.h"

const struct pattern wait_at_nonblocking_collective_pattern = {
    .id = "wait_at_nonblocking_collective",
    .title = "Wait at non-blocking collective",
    .meaning = "A rank waited for a non-blocking collective that another rank had not started yet.",
    .advice =
        "Start the collective earlier on the late ranks, or do more work between starting it and waiting.",
    .applies_to = MATCH_NONBLOCKING,
    .measure = as_blocking_form,
};
