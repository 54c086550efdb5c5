#include "recorder/callpath/stack_shortcut.h"

enum { MISSES_PER_REPLACEMENT = 32, MOST_WORDS_OF_A_FRAME = 3 };

static void add_word(struct stack_shortcut *shortcut, uintptr_t address)
{
    shortcut->words[shortcut->count].address = address;
    shortcut->words[shortcut->count++].value = stack_word(address);
}

void stack_shortcut_miss(struct stack_shortcut *shortcut, const struct stack_cache *cache,
                         const struct stack_walk *walk)
{
    if (shortcut->misses++ % MISSES_PER_REPLACEMENT)
        return;
    shortcut->start = (struct frame_registers){0};
    shortcut->count = 0;
    struct frame_registers at = walk->start;
    uintptr_t bp_from = 0; /* the word that the frame pointer was last read from */
    const struct stack_step *step = cache->steps.at;
    for (; (step = stack_cache_step(cache, step, at.ip)) && step->rule.kind < FRAME_LAST; step++) {
        const struct frame_rule rule = step->rule;
        const uintptr_t bp = at.bp;
        if (shortcut->count + MOST_WORDS_OF_A_FRAME > MAX_SHORTCUT_WORDS ||
            !frame_step(&at, rule, walk->limit))
            return;
        /* Elsewhere that register holds anything. */
        if (rule.kind != FRAME_FROM_SP && bp_from)
            add_word(shortcut, bp_from);
        else if (rule.kind != FRAME_FROM_SP)
            shortcut->start.bp = bp;
        if (rule.kind == FRAME_REALIGNED)
            add_word(shortcut, bp + (uintptr_t)rule.offset);
        if (rule.saved_bp)
            bp_from = rule.kind == FRAME_REALIGNED ? bp : at.sp + (uintptr_t)rule.saved_bp;
        add_word(shortcut, at.sp + (uintptr_t)return_offset(rule));
    }
    if (!step)
        return;
    shortcut->words[shortcut->count] = (struct shortcut_word){(uintptr_t)&shortcut->start.sp, 0};
    shortcut->value = stack_step_value(step);
    shortcut->start.ip = walk->start.ip;
    shortcut->start.sp = walk->start.sp;
}
