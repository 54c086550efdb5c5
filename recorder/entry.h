/* Whose code a thread is running. Every way into the recorder goes
 *
 *     if (entry_begin(frame)) { ...; entry_end(); }
 *
 * so that whatever it calls, or a signal handler that interrupts it, passes unrecorded. */
#pragma once

#include "recorder/base/interpose.h"

#include <stdbool.h>
#include <stdint.h>

enum entry_place { PLACE_PROGRAM, PLACE_RECORDER, PLACE_MPI, PLACE_DEVICE };

/* Work that has to wait until the recorder's data is consistent. */
enum due { DUE_JUMP = 1, DUE_GIVE_BACK = 2 };

struct entry {
    uint8_t place, due;
    uintptr_t frame; /* outside PLACE_PROGRAM: the stack pointer of the code that entered */
};

extern THREAD_LOCAL struct entry this_entry;

/* The caller's stack pointer. */
#define CALLER_FRAME ((uintptr_t)__builtin_dwarf_cfa())

/* For a thread that seems to be in MPI still. True, and the call is ended, if `frame` shows otherwise. */
bool entry_was_left(uintptr_t frame);
void entry_run_due(void);

ALWAYS_INLINE void entry_move(enum entry_place place)
{
    atomic_signal_fence(memory_order_seq_cst);
    this_entry.place = place;
    atomic_signal_fence(memory_order_seq_cst);
}

ALWAYS_INLINE bool entry_begin(uintptr_t frame)
{
    if (UNLIKELY(this_entry.place != PLACE_PROGRAM) &&
        !(this_entry.place == PLACE_MPI && frame >= this_entry.frame && entry_was_left(frame)))
        return false;
    /* Twice, since a handler may come in between, and either jump or enter. */
    this_entry.frame = frame;
    entry_move(PLACE_RECORDER);
    this_entry.frame = frame;
    return true;
}

/* Keeps errno. May not return, if a signal handler has meanwhile asked for a longjmp. */
ALWAYS_INLINE void entry_end(void)
{
    entry_move(PLACE_PROGRAM);
    if (UNLIKELY(this_entry.due))
        entry_run_due();
}
