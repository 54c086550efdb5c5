/* The process's tree of call paths, whose new nodes are announced. Callers hold the call-path lock. */
#pragma once

#include "recorder/callpath/callpath.h"
#include "recorder/callpath/python.h"

#include <stdbool.h>

void nodes_start(enum callpath_mode mode, callpath_announce *announce);

void nodes_free(void);

/* Whether Python's frames belong in this stack. */
bool stack_is_interpreted(const struct callpath_sample *stack);

/* The node of the stack's innermost visible frame, or CALLPATH_NONE. The `script` frames, innermost first,
 * take the place of the interpreter's. */
uint32_t node_of_stack(const struct callpath_sample *stack, const struct script_frame *script,
                       size_t script_depth);
/* The same, but it leaves half of the tree's room to the paths of calls. */
uint32_t node_of_sampled_stack(const struct callpath_sample *stack, const struct script_frame *script,
                               size_t script_depth);
/* Of one function alone, whichever library holds it. */
uint32_t node_of_callee(uintptr_t address);
/* Drops the frames that callpath_sample_program leaves out. */
struct stack_place trim_to_program(struct callpath_sample *stack);
