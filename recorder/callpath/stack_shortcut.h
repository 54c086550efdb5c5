/* Knows a recent stack again without unwinding it.
 *
 * An unwind depends only on where it starts and on some words of the stack. A shortcut lists those words, so
 * that they can be compared side by side, where the trie has to wait for each frame before the next. */
#pragma once

#include "recorder/base/interpose.h"
#include "recorder/callpath/stack_cache.h"

enum { SHORTCUT_LIST_BITS = 8, SHORTCUT_ROOM = 1 << 15 };

struct stack_shortcut {
    struct frame_registers start; /* `bp` is 0 where it does not matter */
    uint32_t value;
    uint32_t next; /* the place of an older one in its list, or 0 */
    /* In the unwind's order, so none is read that it would not read. They end with one that never matches. */
    struct shortcut_word {
        uintptr_t address, value;
    } words[];
};

struct shortcut_list {
    uint16_t first, misses;
};

/* All zeros holds none. They lie side by side, since a program's work between two calls empties the caches.
 */
struct stack_shortcuts {
    struct shortcut_list lists[1 << SHORTCUT_LIST_BITS];
    size_t used;
    uintptr_t room[SHORTCUT_ROOM]; /* a place is an index here; the one at 0 matches no stack */
};

ALWAYS_INLINE struct shortcut_list *shortcut_list_for(struct stack_shortcuts *all, uintptr_t hint,
                                                      uintptr_t sp)
{
    return &all->lists[(hint ^ sp << 24) * HASH_FACTOR >> (64 - SHORTCUT_LIST_BITS)];
}

ALWAYS_INLINE struct stack_shortcut *shortcut_at(struct stack_shortcuts *all, size_t place)
{
    return (struct stack_shortcut *)&all->room[place];
}

ALWAYS_INLINE bool shortcut_matches(const struct stack_shortcut *shortcut, struct frame_registers at)
{
    if (UNLIKELY(shortcut->start.sp != at.sp || shortcut->start.ip != at.ip ||
                 (shortcut->start.bp && shortcut->start.bp != at.bp)))
        return false;
    const struct shortcut_word *word = shortcut->words;
    while (stack_word(word->address) == word->value)
        word++;
    return word->address == (uintptr_t)shortcut;
}

/* NULL when the list has none for this stack. */
ALWAYS_INLINE const struct stack_shortcut *
shortcuts_find(struct stack_shortcuts *all, const struct shortcut_list *list, struct frame_registers at)
{
    const struct stack_shortcut *shortcut = shortcut_at(all, list->first);
    while (UNLIKELY(!shortcut_matches(shortcut, at))) {
        if (!shortcut->next)
            return NULL;
        shortcut = shortcut_at(all, shortcut->next);
    }
    return shortcut;
}

/* After a miss, for a walk that the cache has followed to a FRAME_LAST step. Only some misses add a shortcut,
 * so that more stacks than a list holds cost little more than without it. */
void shortcuts_note_miss(struct stack_shortcuts *all, struct shortcut_list *list,
                         const struct stack_cache *cache, const struct stack_walk *walk);
void shortcuts_clear(struct stack_shortcuts *all);
