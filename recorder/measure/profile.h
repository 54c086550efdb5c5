/* TARRY_MODE=profile. A thread records as ever, but into a small private buffer that is added up instead of
 * being written. Its file holds the totals, as a block that is replaced every second. */
#pragma once

#include "recorder/thread.h"

/* Stores the totals of all threads for good. The calling thread then records into its file again, and is
 * about to record the MPI_Finalize with these fields. */
void profile_finish(struct thread *own, uint64_t time, uint32_t region, uint32_t callpath);
