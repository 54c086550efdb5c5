/* How to get from a frame to its caller's on x86-64 and AArch64, boiled down from the unwind tables to a few
 * bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `bp` is the frame pointer: x29 on AArch64. */
struct frame_registers {
    uintptr_t ip, sp, bp;
};

/* Where the frame's top is, which is the caller's stack pointer. */
enum frame_kind {
    FRAME_FROM_SP,
    FRAME_FROM_BP,   /* with a frame pointer, as under alloca */
    FRAME_REALIGNED, /* stored in the frame, at an offset from the frame pointer */
    FRAME_LAST,      /* there is no caller */
    FRAME_IRREGULAR, /* a signal frame, generated code or another processor: needs a general unwinder */
};

struct frame_rule {
    int32_t offset;
#ifdef __aarch64__
    int32_t saved_ip, saved_bp; /* there they lie below the frame's variables */
#else
    int16_t saved_bp; /* offset from the top; 0 where the function leaves that register alone */
#endif
    uint8_t kind;
    bool hidden; /* the code is MPI's or Tarry's */
};

/* For the frame that a call returns to at this address. The caller holds the call-path lock. */
struct frame_rule frame_rule_at(uintptr_t return_address);
void frame_rules_forget(void);
void frame_rules_free(void);

static inline uintptr_t stack_word(uintptr_t address)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): registers are numbers */
    return *(const uintptr_t *)address;
}

/* Where the return address lies, from the frame's top. */
static inline intptr_t return_offset(struct frame_rule rule)
{
#ifdef __aarch64__
    return rule.saved_ip;
#else
    (void)rule;
    return -(intptr_t)sizeof(uintptr_t);
#endif
}

/* AArch64 may sign a return address. The instruction does nothing on processors that cannot. */
static inline uintptr_t without_signature(uintptr_t address)
{
#ifdef __aarch64__
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link));
    address = link;
#endif
    return address;
}

/* Moves to the caller by one of the first three kinds of rule. False, with nothing read, where a wrong unwind
 * table leads out of the stack that ends at `limit`. */
static inline __attribute__((always_inline)) bool frame_step_with(struct frame_registers *at,
                                                                  struct frame_rule rule, uintptr_t limit,
                                                                  uintptr_t (*word_at)(uintptr_t))
{
    uintptr_t top = at->sp + (uintptr_t)rule.offset;
    uintptr_t saved_bp_at = top + (uintptr_t)rule.saved_bp;
    if (__builtin_expect(rule.kind != FRAME_FROM_SP, 0)) {
        top = at->bp + (uintptr_t)rule.offset;
        saved_bp_at = top + (uintptr_t)rule.saved_bp;
        if (top < at->sp || top > limit || at->bp < at->sp || at->bp >= limit)
            return false;
        if (rule.kind == FRAME_REALIGNED) {
            top = word_at(top);
            saved_bp_at = at->bp;
        }
        if (top <= at->sp)
            return false;
    }
    if (top > limit)
        return false;
    if (rule.saved_bp)
        at->bp = word_at(saved_bp_at);
    at->ip = without_signature(word_at(top + (uintptr_t)return_offset(rule)));
    at->sp = top;
    return true;
}

/* On the calling thread's own stack. */
static inline bool frame_step(struct frame_registers *at, struct frame_rule rule, uintptr_t limit)
{
    return frame_step_with(at, rule, limit, stack_word);
}
