#include "patterns/pattern.h"

static struct wait_interval measure(const struct match *match)
{
    struct wait_interval waiting = wait_at_fence_pattern.measure(match);
    waiting.to = earlier(waiting.to, match->last_operation);
    return waiting;
}

const struct pattern early_fence_pattern = {
    .id = "early_fence",
    .parent = &wait_at_fence_pattern,
    .title = "Early fence",
    .meaning = "A rank stood in a fence while operations aimed at it were still being issued.",
    .advice = "Issue the puts and gets earlier in the epoch, before the local computation.",
    .applies_to = MATCH_FENCE,
    .measure = measure,
};
