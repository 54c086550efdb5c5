/* When the rank records: MPI_Pcontrol, TARRY_WINDOW and TARRY_MAX_SIZE. Each thread follows between calls. */
#pragma once

#include "recorder/thread.h"

struct pauses {
    _Atomic uint32_t changes;   /* odd while paused */
    _Atomic uint64_t next_edge; /* of the window, in ticks */
    _Atomic uint32_t resumes;   /* what was recorded before the last one may be forgotten */
    atomic_bool for_good;
};

extern struct pauses pauses;

void pause_start_window(uint64_t now);
void pause_by_program(bool paused);
/* False when the recording had ended already. */
bool pause_for_good(enum recording_end reason);
/* Opens or closes the window if its time has come. */
void pause_check_window(uint64_t now);

bool pause_awaits_window(void);

void pause_adopt_thread(struct thread *thread);
void pause_catch_up(struct thread *thread, uint64_t now);

static inline bool pauses_have_changed(const struct thread *thread, uint64_t now)
{
    return now >= atomic_load_explicit(&pauses.next_edge, memory_order_relaxed) ||
           thread->pause_changes != atomic_load_explicit(&pauses.changes, memory_order_relaxed);
}

/* Brings `thread->recorded` up to date, and records the change. */
static inline void thread_follow_pauses(struct thread *thread, uint64_t now)
{
    if (UNLIKELY(pauses_have_changed(thread, now)))
        pause_catch_up(thread, now);
}
