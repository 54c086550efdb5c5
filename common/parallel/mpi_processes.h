/* Puts MPI under processes.h. */
#pragma once

#include "common/parallel/processes.h"

#include <mpi.h>

/* Ranks of a job wait gently, since they may share cores with ranks that still work. */
enum waiting { WAIT_BUSILY, WAIT_GENTLY };

/* The communicator must carry no other messages while these processes are at work. */
void processes_use(MPI_Comm comm, enum waiting waiting);
MPI_Comm processes_comm(void);
/* Like MPI_Wait, but soon sleeps. */
void wait_gently(MPI_Request *request);
