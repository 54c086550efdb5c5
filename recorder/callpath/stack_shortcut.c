#include "recorder/callpath/stack_shortcut.h"

#include <string.h>

enum { MISSES_PER_SHORTCUT = 32, LONGEST_LIST = 6, MOST_WORDS = 61, MOST_WORDS_OF_A_FRAME = 3 };

static size_t room_for(size_t words)
{
    return (sizeof(struct stack_shortcut) + words * sizeof(struct shortcut_word)) / sizeof(uintptr_t);
}

static struct shortcut_word word_at(uintptr_t address)
{
    return (struct shortcut_word){address, stack_word(address)};
}

/* Returns its number of words, or 0 for a stack that is too deep. */
static size_t make_shortcut(struct stack_shortcut *shortcut, const struct stack_cache *cache,
                            const struct stack_walk *walk)
{
    *shortcut = (struct stack_shortcut){.start = {.ip = walk->start.ip, .sp = walk->start.sp}};
    size_t count = 0;
    struct frame_registers at = walk->start;
    uintptr_t bp_from = 0; /* the word that the frame pointer was last read from */
    const struct stack_step *step = cache->steps.at;
    for (; (step = stack_cache_step(cache, step, at.ip)) && step->rule.kind < FRAME_LAST; step++) {
        const struct frame_rule rule = step->rule;
        const uintptr_t bp = at.bp;
        if (count + MOST_WORDS_OF_A_FRAME > MOST_WORDS || !frame_step(&at, rule, walk->limit))
            return 0;
        /* Elsewhere that register holds anything. */
        if (rule.kind != FRAME_FROM_SP && bp_from)
            shortcut->words[count++] = word_at(bp_from);
        else if (rule.kind != FRAME_FROM_SP)
            shortcut->start.bp = bp;
        if (rule.kind == FRAME_REALIGNED)
            shortcut->words[count++] = word_at(bp + (uintptr_t)rule.offset);
        if (rule.saved_bp)
            bp_from = rule.kind == FRAME_REALIGNED ? bp : at.sp + (uintptr_t)rule.saved_bp;
        shortcut->words[count++] = word_at(at.sp + (uintptr_t)return_offset(rule));
    }
    if (!step)
        return 0;
    shortcut->words[count] = (struct shortcut_word){(uintptr_t)shortcut, 0};
    shortcut->value = stack_step_value(step);
    return count + 1;
}

void shortcuts_note_miss(struct stack_shortcuts *all, struct shortcut_list *list,
                         const struct stack_cache *cache, const struct stack_walk *walk)
{
    if (list->misses++ % MISSES_PER_SHORTCUT)
        return;
    if (room_for(0) + all->used + room_for(MOST_WORDS + 1) > SHORTCUT_ROOM)
        shortcuts_clear(all);
    const size_t place = room_for(0) + all->used;
    struct stack_shortcut *shortcut = shortcut_at(all, place);
    const size_t words = make_shortcut(shortcut, cache, walk);
    if (!words)
        return;
    all->used += room_for(words);
    shortcut->next = list->first;
    list->first = (uint16_t)place;
    for (size_t length = 1; length < LONGEST_LIST; length++)
        shortcut = shortcut_at(all, shortcut->next);
    shortcut->next = 0;
}

void shortcuts_clear(struct stack_shortcuts *all)
{
    memset(all->lists, 0, sizeof all->lists);
    all->used = 0;
}
