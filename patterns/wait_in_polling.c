#include "patterns/pattern.h"

const struct pattern wait_in_polling_pattern = {
    .id = "wait_in_polling",
    .title = "Wait in polling",
    .meaning = "A rank tested or probed in a loop for something that another rank had not started yet.",
    .advice = "Give the late rank less work before it communicates, or compute between the polls.",
    .applies_to = MATCH_POLL,
    .measure = as_blocking_form,
};
