#include "recorder/callpath/stack_cache.h"

#include <stdlib.h>

struct stack_step *stack_cache_learn(struct stack_cache *cache, const struct stack_walk *walk,
                                     enum callpath_mode mode, struct callpath_sample *stack)
{
    const size_t first = cache->steps.count;
    if (!VECTOR_RESERVE(&cache->steps, first + MAX_CALLPATH_DEPTH))
        return NULL;
    struct frame_registers at = walk->start;
    stack->depth = 0;
    for (bool more = true; more;) {
        struct stack_step step = {at.ip, frame_rule_at(at.ip)};
        stack->addresses[stack->depth++] = at.ip - 1;
        if ((mode == CALLPATH_SITE && !step.rule.hidden) || stack->depth == MAX_CALLPATH_DEPTH ||
            (step.rule.kind < FRAME_LAST && !frame_step(&at, step.rule, walk->limit)))
            step.rule.kind = FRAME_LAST;
        more = step.rule.kind < FRAME_LAST;
        if (stack->depth > walk->depth)
            cache->steps.at[cache->steps.count++] = step;
    }
    if (cache->steps.count == first ||
        (first && !id_map_put(&cache->branches, walk->branch, (uint32_t)first))) {
        cache->steps.count = first;
        return NULL;
    }
    return &cache->steps.at[cache->steps.count - 1];
}

void stack_cache_free(struct stack_cache *cache)
{
    free(cache->steps.at);
    id_map_free(&cache->branches);
    *cache = (struct stack_cache){0};
}
