/* Gives the calling thread's stack a small number. Numbers count from 0 and hold for the whole process. */
#pragma once

#include "common/symbols/stack_record.h"
#include "common/symbols/stack_table.h"

#include <stddef.h>
#include <stdint.h>

enum callpath_mode { CALLPATH_FULL, CALLPATH_SITE, CALLPATH_OFF };

/* Stores one record for stack_table_add: opaque, and at most STACK_RECORD_MOST bytes. It is called on the
 * capturing thread before the number that needs it is returned, never by two threads at once, and must not
 * capture. */
typedef void callpath_announce(const void *record, size_t size);

/* Once, before any capture. Until then, every capture gives CALLPATH_NONE. */
void callpath_start(enum callpath_mode mode, callpath_announce *announce);

/* The stack of whoever called into Tarry, without Tarry's and MPI's frames, or CALLPATH_NONE. A stack that
 * this thread has seen before takes no lock. Keeps errno. Not for signal handlers, nor a forked child. */
uint32_t callpath_capture(void);

enum { CALLPATH_DEPTH_MOST = 1024 };

struct callpath_sample {
    size_t depth;
    uintptr_t addresses[CALLPATH_DEPTH_MOST]; /* innermost first; each lies within its instruction */
};

/* For a signal handler: notes the interrupted stack, without a lock or an allocation. */
void callpath_sample_in_handler(struct callpath_sample *sample);
/* Numbers a sample, on any thread, outside the handler. */
uint32_t callpath_of_sample(const struct callpath_sample *sample);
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
