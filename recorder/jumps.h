/* Follows longjmp and its kin, which leave MPI calls and instrumented functions without returning.
 *
 * What a jump leaves is ended before it is made. A jump out of the recorder's own code can only come from a
 * signal handler. It is put off: the interrupted code goes on with signals held, and jumps at its next
 * entry_end or call_launch. To the program, the signal came a moment later. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct jump {
    uintptr_t target; /* the stack pointer that it restores */
    bool is_presumed; /* from where the thread is now; it may only have switched stacks */
    bool knows_signal_stack;
    stack_t signal_stack;
};

/* Whether the jump returns to or beyond the code whose stack pointer is `frame`. */
bool jump_reaches(struct jump *jump, uintptr_t frame);
/* Makes the jump that was put off. */
_Noreturn void jump_resume(void);
