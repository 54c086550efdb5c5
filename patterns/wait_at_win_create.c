#include "patterns/pattern.h"

const struct pattern wait_at_win_create_pattern = {
    .id = "wait_at_win_create",
    .title = "Wait at window creation",
    .meaning = "Ranks waited for the last member in order to make a window.",
    .advice = "Make windows once and reuse them, and spread the work before the call evenly.",
    .applies_to = MATCH_WIN_CREATE,
    .measure = until_last_if_synchronized,
};
