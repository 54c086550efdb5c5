#include "patterns/pattern.h"

#include <string.h>

#define PATTERN_ADDRESS(id, name) &name##_pattern,
const struct pattern *const patterns[PATTERN_COUNT] = {PATTERNS(PATTERN_ADDRESS)};

const struct pattern *pattern_find(const char *id)
{
    for (size_t i = 0; id && i < PATTERN_COUNT; i++)
        if (strcmp(patterns[i]->id, id) == 0)
            return patterns[i];
    return NULL;
}

struct wait_interval until_partner(const struct match *match)
{
    return until(match, &match->partner);
}

struct wait_interval partner_inside(const struct match *match)
{
    return inside(match, &match->partner);
}

struct wait_interval until_last(const struct match *match)
{
    return until(match, &match->instance->last);
}

struct wait_interval until_last_if_synchronized(const struct match *match)
{
    return synchronized(match->instance) ? until_last(match) : (struct wait_interval){0};
}

struct wait_interval as_blocking_form(const struct match *match)
{
    for (size_t i = 0; i < PATTERN_COUNT; i++)
        if (patterns[i]->applies_to == match->started_as && !patterns[i]->completion)
            return patterns[i]->measure(match);
    return (struct wait_interval){0};
}
