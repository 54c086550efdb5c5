/* A crew of MPI processes. The recorder and the analyzer each compile it, since the rest of common/ has no
 * MPI. */
#pragma once

#include "common/journal/crew.h"

#include <mpi.h>

struct mpi_crew {
    struct crew crew;
    MPI_Comm comm;
};

/* The communicator must carry no other messages while the crew is at work. */
struct mpi_crew mpi_crew_of(MPI_Comm comm);

/* Like MPI_Wait, but soon sleeps, to leave the cores to processes that still work. */
void wait_gently(MPI_Request *request);
