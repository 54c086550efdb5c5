/* A thread's state at one moment, from which another thread finds its stack. */
#pragma once

#include "recorder/callpath/frame_rule.h"

#include <stddef.h>

enum { SNAPSHOT_STACK_BYTES = 16 << 10 };

struct snapshot {
    struct frame_registers
        registers; /* `ip` follows a byte of the current instruction; `bp` is 0 if unknown */
    /* A copy of the stack from `sp` on, or none. The rest is read from the thread, whose outer frames seldom
     * change. */
    const unsigned char *stack;
    size_t stack_size;
};

struct callpath_sample;

/* The caller of either holds the call-path lock. */
void unwind_snapshot(const struct snapshot *snapshot, struct callpath_sample *stack);
/* For a thread that runs in a system call, and so shows no registers: searches its stack, near the highest
 * stack pointer that it was seen with, for the program's outermost call of a library. Returns that function,
 * or 0. */
uintptr_t unwind_library_call(uintptr_t outer_frame, struct callpath_sample *stack);
