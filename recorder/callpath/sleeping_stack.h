/* Unwinds another thread that sleeps in the kernel, without disturbing it. */
#pragma once

#include "recorder/callpath/callpath.h"

/* The kernel tells only these two registers. The result is cut where that is not enough, and means nothing if
 * the thread woke meanwhile. The caller holds the call-path lock. */
void unwind_sleeping_stack(struct callpath_sample *stack, uintptr_t instruction, uintptr_t stack_pointer);
