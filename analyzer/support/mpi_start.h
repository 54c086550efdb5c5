/* `tarry` links no MPI, and beside it is the same program for each MPI library, such as tarry-mpich-4.2. They
 * differ in these functions: see analyzer/with_mpi.c and analyzer/without_mpi.c. */
#pragma once

#include "analyzer/support/launch.h"
#include "common/failure.h"

#define CHOOSE_MPI_ADVICE "name the right one in " MPI_VARIABLE ", or under srun try --mpi=pmix or --mpi=pmi2"

/* False, with the reason, when MPI cannot be started. */
bool mpi_start(const struct launch *launch, struct failure *obstacle);
void mpi_finish(void);
void mpi_abort(void);
