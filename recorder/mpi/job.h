/* The start and the end of an MPI job's recording, whether MPI_Init or a session gives them. */
#pragma once

#include "recorder/mpi/call.h"

/* Before each call that may initialize MPI. Whether the process is to be recorded. Keeps errno. */
bool job_prepare(void);
/* True for the first caller only, who then decides whether a recording starts. */
bool job_claim_start(void);
bool job_is_claimed(void);
/* Takes over a communicator of all ranks for the recorder's own messages, and frees the one before. */
void job_use(MPI_Comm own);
/* Collective, after job_use. Takes over the group of all ranks. The first record is a call of `function`,
 * which lasts until now if `leave` is 0. False when nothing is recorded. */
bool job_start(MPI_Group world, struct mpi_function *function, uint64_t enter, uint64_t leave);
/* Whether this process has started a recording, and has yet to finish it. */
bool job_is_recorded(void);
/* Makes the caller's call path that of the last record, an MPI_Finalize. */
void job_keep_final_stack(void);
/* Collective, while MPI still works. Does nothing unless job_is_recorded. Keeps errno. */
void job_finish(void);
