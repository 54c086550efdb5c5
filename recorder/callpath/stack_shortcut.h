/* Knows a recent stack again without unwinding it.
 *
 * An unwind depends only on where it starts and on some words of the stack. A shortcut lists those words, so
 * that they can be compared side by side, where the trie has to wait for each frame before the next. */
#pragma once

#include "recorder/callpath/stack_cache.h"

enum { STACK_SHORTCUTS = 64, MAX_SHORTCUT_WORDS = 62 };

/* All zeros matches no stack. */
struct stack_shortcut {
    struct frame_registers start; /* `bp` is 0 where it does not matter */
    uint32_t value;
    uint16_t count, misses;
    struct {
        uintptr_t address, value;
    } words[MAX_SHORTCUT_WORDS]; /* in the unwind's order, so none is read that it would not read */
};

static inline bool stack_shortcut_matches(const struct stack_shortcut *shortcut, struct frame_registers at)
{
    if (shortcut->start.sp != at.sp || shortcut->start.ip != at.ip ||
        (shortcut->start.bp && shortcut->start.bp != at.bp))
        return false;
    for (size_t i = 0; i < shortcut->count; i++)
        if (stack_word(shortcut->words[i].address) != shortcut->words[i].value)
            return false;
    return true;
}

/* After a miss, for a walk that the cache has followed to a FRAME_LAST step. Only some misses replace the
 * shortcut, so that stacks which share one cost little more than without it. */
void stack_shortcut_miss(struct stack_shortcut *shortcut, const struct stack_cache *cache,
                         const struct stack_walk *walk);
