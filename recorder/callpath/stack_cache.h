/* The stacks that one thread has seen, as a trie of return addresses from the innermost on.
 *
 * Each step holds the address that it expects and the rule for that address, and the steps of one stack lie
 * side by side. So a hit is a whole, exact unwind that looks nothing up, except where stacks part. */
#pragma once

#include "common/id_map.h"
#include "common/vector.h"
#include "recorder/callpath/callpath.h"
#include "recorder/callpath/frame_rule.h"

struct stack_step {
    uintptr_t return_address;
    struct frame_rule rule; /* in a FRAME_LAST step, `offset` holds the stack's value */
};

/* All zeros is an empty cache. */
struct stack_cache {
    VECTOR(struct stack_step) steps;
    struct id_map branches; /* from a step and another address than it expects, to the step for that one */
};

struct stack_walk {
    struct frame_registers start;
    uintptr_t limit; /* the end of the stack */
    /* After a miss: how many frames matched, and the key of the branch that is missing. */
    size_t depth;
    uint64_t branch;
};

static inline uint32_t stack_step_value(const struct stack_step *step)
{
    return (uint32_t)step->rule.offset;
}

static inline void stack_step_set_value(struct stack_step *step, uint32_t value)
{
    step->rule.offset = (int32_t)value;
}

/* Within one address the key is unique. */
static inline uint64_t stack_cache_branch(const struct stack_cache *cache, const struct stack_step *expected,
                                          uintptr_t address)
{
    return hash_mix((uint64_t)(expected - cache->steps.at)) ^ address;
}

/* The step for this return address, in the place of the expected one; or NULL. */
static inline const struct stack_step *stack_cache_step(const struct stack_cache *cache,
                                                        const struct stack_step *expected, uintptr_t address)
{
    if (__builtin_expect(expected->return_address == address, 1))
        return expected;
    const uint32_t next = id_map_get(&cache->branches, stack_cache_branch(cache, expected, address));
    return next != ID_NONE && cache->steps.at[next].return_address == address ? &cache->steps.at[next] : NULL;
}

/* The stack's FRAME_LAST or FRAME_IRREGULAR step, or NULL for a new stack. */
static inline const struct stack_step *stack_cache_find(const struct stack_cache *cache,
                                                        struct stack_walk *walk)
{
    static const struct stack_step broken = {.rule.kind = FRAME_IRREGULAR};
    if (!cache->steps.count)
        return NULL;
    struct frame_registers at = walk->start;
    const uintptr_t limit = walk->limit;
    const struct stack_step *step = cache->steps.at;
    for (size_t depth = 0;; depth++, step++) {
        const struct stack_step *expected = step;
        if (!(step = stack_cache_step(cache, expected, at.ip))) {
            walk->depth = depth;
            walk->branch = stack_cache_branch(cache, expected, at.ip);
            return NULL;
        }
        if (step->rule.kind >= FRAME_LAST)
            return step;
        if (!frame_step(&at, step->rule, limit))
            return &broken;
    }
}

/* Adds the stack that `walk` just missed, and lists its addresses. Returns its last step, for the caller to
 * give it a value, or NULL when memory ran out. The caller holds the call-path lock. */
struct stack_step *stack_cache_learn(struct stack_cache *cache, const struct stack_walk *walk,
                                     enum callpath_mode mode, struct callpath_sample *stack);
void stack_cache_free(struct stack_cache *cache);
