/* Reads a thread's Python frames straight from memory, so without the interpreter's lock and at any moment.
 * That needs the layout of its structures, which is known for CPython 3.9 to 3.14. */
#pragma once

#include "recorder/callpath/python.h"

enum { MAX_PYTHON_DEPTH = 128 };

struct python_stack {
    size_t depth;
    struct python_position {
        uintptr_t code, instruction;
    } at[MAX_PYTHON_DEPTH]; /* innermost first */
};

/* After python_start. False when there is a Python, and its layout is not known. */
bool python_peek_start(void);
/* The calling thread's state in the interpreter; 0 if it has none that can be read. */
uintptr_t python_own_state(void);
/* Safe in a signal handler. A `thread_state` of 0 gives no frames. */
void python_note_stack(uintptr_t thread_state, struct python_stack *stack);
/* Stands for the code objects and instructions of the calling thread's frames; 0 if they are too many. It
 * follows their pointers unchecked, so python_note_stack must have shown that the layout is right. */
uint64_t python_own_stack_key(const void *thread_state);
bool python_is_code(uintptr_t object);
/* For one thread only. Returns the number of frames, whose strings last until python_names_free. */
size_t python_name_stack(const struct python_stack *stack, struct script_frame frames[MAX_PYTHON_DEPTH]);
void python_names_free(void);
