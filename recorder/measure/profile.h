/* TARRY_MODE=profile. A thread records as ever, but into a small private buffer that is added up instead of
 * being written. Its file holds the totals, as notes that are rewritten every second. */
#pragma once

#include "recorder/thread.h"

/* Sends the thread's later records to its totals. `region` is ID_NONE, or else it and `callpath` are the
 * fields of the MPI_Init that was just recorded. */
void profile_start(struct thread *thread, uint64_t time, uint32_t region, uint32_t callpath);
/* In place of a spill. */
void profile_add_up(struct thread *thread);
/* From the watchdog: has each thread store its totals at its next call. */
void profile_ask_for_totals(void);
/* Stores the totals of all threads for good. The calling thread then records into its file again, and is
 * about to record the MPI_Finalize with these fields. */
void profile_finish(struct thread *own, uint64_t time, uint32_t region, uint32_t callpath);
