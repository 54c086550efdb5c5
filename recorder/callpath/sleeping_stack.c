#include "recorder/callpath/sleeping_stack.h"

#include "recorder/callpath/frame_rule.h"

#include <fcntl.h>
#include <unistd.h>
#include <unwind.h>

enum { LARGEST_SEARCHED_FRAME = 256 << 10, CALL_SIZE = 5, CALL_OPCODE = 0xe8 };

/* Through the kernel, since the thread may exit and take its stack with it. */
static int memory;

static uintptr_t word_at(uintptr_t address)
{
    uintptr_t word = 0;
    return pread(memory, &word, sizeof word, (off_t)address) == sizeof word ? word : 0;
}

static bool follows_call_of(uintptr_t return_address, uintptr_t function)
{
    const uintptr_t code = return_address > CALL_SIZE ? word_at(return_address - CALL_SIZE) : 0;
    return (code & 0xff) == CALL_OPCODE && return_address + (uintptr_t)(int32_t)(code >> 8) == function;
}

/* No callee has saved the frame pointer. It points just below the address to which this function returns. */
static uintptr_t search_frame_pointer(struct frame_registers at)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): registers are numbers
    const uintptr_t function = (uintptr_t)_Unwind_FindEnclosingFunction((void *)at.ip);
    for (uintptr_t slot = at.sp; function && slot < at.sp + LARGEST_SEARCHED_FRAME; slot += sizeof slot)
        if (follows_call_of(word_at(slot + sizeof slot), function))
            return slot;
    return 0;
}

void unwind_sleeping_stack(struct callpath_sample *stack, uintptr_t instruction, uintptr_t stack_pointer)
{
    memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    struct frame_registers at = {instruction, stack_pointer, 0};
    for (bool more = true; more && at.ip && stack->depth < MAX_CALLPATH_DEPTH;) {
        stack->addresses[stack->depth++] = at.ip - 1;
        const struct frame_rule rule = frame_rule_at(at.ip);
        if (!at.bp && (rule.kind == FRAME_FROM_BP || rule.kind == FRAME_REALIGNED))
            at.bp = search_frame_pointer(at);
        more = rule.kind < FRAME_LAST && frame_step_with(&at, rule, UINTPTR_MAX, word_at);
    }
    if (memory >= 0)
        close(memory);
}
