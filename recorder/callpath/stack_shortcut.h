/* Knows a recent stack again without unwinding it.
 *
 * An unwind depends only on where it starts and on some words of the stack. A shortcut lists those words, so
 * that they can be compared side by side, where the trie has to wait for each frame before the next. */
#pragma once

#include "recorder/base/interpose.h"
#include "recorder/callpath/stack_cache.h"

enum { STACK_SHORTCUTS = 256, MAX_SHORTCUT_WORDS = 61 };

/* All zeros matches no stack. */
struct stack_shortcut {
    struct frame_registers start; /* `bp` is 0 where it does not matter */
    uint32_t value;
    uint16_t count, misses;
    /* In the unwind's order, so none is read that it would not read. They end with one that never matches. */
    struct shortcut_word {
        uintptr_t address, value;
    } words[MAX_SHORTCUT_WORDS + 1];
};

static inline bool stack_shortcut_matches(const struct stack_shortcut *shortcut, struct frame_registers at)
{
    if (UNLIKELY(shortcut->start.sp != at.sp || shortcut->start.ip != at.ip ||
                 (shortcut->start.bp && shortcut->start.bp != at.bp)))
        return false;
    const struct shortcut_word *word = shortcut->words;
    while (stack_word(word->address) == word->value)
        word++;
    return word->address == (uintptr_t)&shortcut->start.sp;
}

/* After a miss, for a walk that the cache has followed to a FRAME_LAST step. Only some misses replace the
 * shortcut, so that stacks which share one cost little more than without it. */
void stack_shortcut_miss(struct stack_shortcut *shortcut, const struct stack_cache *cache,
                         const struct stack_walk *walk);
