#include "patterns/pattern.h"

const struct pattern wait_at_win_free_pattern = {
    .id = "wait_at_win_free",
    .title = "Wait at window release",
    .meaning = "Ranks waited for the last member in order to free a window.",
    .advice = "Keep windows until the end of the run, and spread the work before the call evenly.",
    .applies_to = MATCH_WIN_FREE,
    .measure = until_last_if_synchronized,
};
