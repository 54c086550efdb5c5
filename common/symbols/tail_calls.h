/* A function that ends in a call jumps there, and so is missing from the stack. Debug information lists each
 * call's target and which calls are such jumps, which brings the function back. */
#pragma once

#include "common/symbols/source_frames.h"

/* Appends the frames between the call at `address` and `callee`, the linker name of the next function on the
 * stack, or NULL for a function of MPI or OpenMP. Where several ways lead there, it appends only what they
 * share. */
void tail_call_frames(struct module_file *file, uint64_t address, const char *callee,
                      struct string_table *strings, source_frames *frames);
