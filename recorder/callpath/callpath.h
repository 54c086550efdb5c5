/* Gives the calling thread's stack a small number. Numbers count from 0 and hold for the whole process. */
#pragma once

#include "common/symbols/stack_record.h"
#include "common/symbols/stack_table.h"

#include "recorder/callpath/snapshot.h"

#include <stddef.h>
#include <stdint.h>

enum callpath_mode { CALLPATH_FULL, CALLPATH_SITE, CALLPATH_OFF };

/* Stores one record for stack_table_add: opaque, and at most MAX_STACK_RECORD bytes. It is called on the
 * capturing thread before the number that needs it is returned, never by two threads at once, and must not
 * capture. */
typedef void callpath_announce(const void *record, size_t size);

/* Once, before any capture. Until then, every capture gives CALLPATH_NONE. */
void callpath_start(enum callpath_mode mode, callpath_announce *announce);

/* In place of a number: the thread is where the recorder must not work. See hazards.h. */
#define CALLPATH_UNSAFE (CALLPATH_NONE - 1)

/* The stack of whoever called into Tarry, without Tarry's and MPI's frames, or CALLPATH_NONE. A stack that
 * this thread has seen before takes no lock. Keeps errno. Not for a forked child, and a thread must not
 * interrupt its own capture with another. CALLPATH_UNSAFE inside the allocator, and in a handler that
 * interrupted the loader. It is faster where `hint` tells the usual stacks apart, as a call site does. */
uint32_t callpath_capture(uintptr_t hint);
/* The same, but CALLPATH_UNSAFE with any hazard, in every mode and before callpath_start. */
uint32_t callpath_capture_strictly(void);
/* Whether callpath_capture would refuse this stack if it looked at all of it. */
bool callpath_is_unsafe_here(void);
/* Frees this thread's caches and the process's tables. Every later capture gives CALLPATH_NONE. */
void callpath_give_back(void);

enum { MAX_CALLPATH_DEPTH = 1024 };

struct callpath_sample {
    size_t depth;
    uintptr_t addresses[MAX_CALLPATH_DEPTH]; /* innermost first; each lies within its instruction */
};

/* For a signal handler: notes the interrupted stack, without a lock or an allocation. */
void callpath_sample_in_handler(struct callpath_sample *sample);
/* Notes the stack of another thread. */
void callpath_sample_snapshot(struct callpath_sample *sample, const struct snapshot *snapshot);
/* Numbers a sample, on any thread, outside the handler. */
uint32_t callpath_of_sample(const struct callpath_sample *sample);

/* Where a thread was, below the program's innermost frame. */
struct stack_place {
    size_t depth;     /* the program's frames; start-up code may follow them */
    bool in_tarry;    /* and so in a call that is recorded by other means */
    bool in_openmp;   /* in that runtime */
    uintptr_t callee; /* in the function of the C library or the like that the program had called, or 0 */
};

/* As callpath_sample_snapshot, without the frames of MPI and of the languages' libraries. */
struct stack_place callpath_sample_program(struct callpath_sample *sample, const struct snapshot *snapshot);
/* The same by unwind_library_call. */
struct stack_place callpath_sample_library_call(struct callpath_sample *sample, uintptr_t outer_frame);
/* Numbers the `callee` of a place. */
uint32_t callpath_of_callee(uintptr_t address);
struct script_frame;
/* As callpath_of_sample, with Python's frames, innermost first. They need no sample beside them. */
uint32_t callpath_of_trimmed_sample(const struct callpath_sample *sample, const struct script_frame *script,
                                    size_t script_depth);

/* Numbers the path of one function alone, at an address within an instruction. Takes a lock. */
uint32_t callpath_of_address(uintptr_t address);
/* Notes the calling thread's stack, also before callpath_start. */
void callpath_sample_here(struct callpath_sample *sample);

/* Names the function that starts at this address, as call paths name it, and as the linker does if that is
 * known. The strings last for good. False for the functions of Tarry's own Fortran module, and when memory
 * ran out. */
bool callpath_name_function(uintptr_t address, struct source_frame *frame, const char **symbol);
/* Changes when an address may have come to hold another function. */
uint64_t callpath_unloads(void);
