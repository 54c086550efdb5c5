#include "patterns/pattern.h"

static struct wait_interval measure(const struct match *match)
{
    return match->receives ? until(match, &match->instance->root) : (struct wait_interval){0};
}

const struct pattern late_broadcast_pattern = {
    .id = "late_broadcast",
    .title = "Late broadcast",
    .meaning = "Ranks waited in a broadcast or scatter for a root that had not arrived yet.",
    .advice = "Shorten or share out what the root does alone before the call.",
    .applies_to = MATCH_BROADCAST,
    .measure = measure,
};
