/* Puts MPI under processes.h. */
#pragma once

#include "common/parallel/transport.h"

#include <mpi.h>

/* The communicator must carry no other messages while these processes are at work. */
struct processes processes_use(MPI_Comm comm, enum waiting waiting);
MPI_Comm processes_comm(void);

struct mpi_calls {
    __typeof__(MPI_Isend) *isend;
    __typeof__(MPI_Irecv) *irecv;
    __typeof__(MPI_Wait) *wait;
    __typeof__(MPI_Allreduce) *allreduce;
    __typeof__(MPI_Alltoall) *alltoall;
};

/* In place of the PMPI functions, which no tool sees. */
void processes_call(struct mpi_calls calls);
/* Like MPI_Wait, but soon sleeps. */
void wait_gently(MPI_Request *request);
