#include "analyzer/support/mpi_start.h"
#include "common/parallel/mpi_processes.h"

#include <stdlib.h>
#include <string.h>

bool mpi_start(const struct launch *launch, struct failure *obstacle)
{
    (void)launch;
    if (!launch_claim_mpi())
        return failed(obstacle, "a launch can start MPI only once, and this one may have done so");
    /* On one host, Open MPI would spend a quarter of a second probing networks that nobody will use. */
    const char *all = getenv("OMPI_COMM_WORLD_SIZE");
    const char *here = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (all && here && strcmp(all, here) == 0 && !getenv("OMPI_MCA_btl") && !getenv("OMPI_MCA_mtl"))
        setenv("OMPI_MCA_pml", "ob1", 0);
    MPI_Init(NULL, NULL);
    processes_use(MPI_COMM_WORLD, WAIT_BUSILY);
    /* So that the analyzer can be traced like any other program. */
    processes_call((struct mpi_calls){MPI_Isend, MPI_Irecv, MPI_Wait, MPI_Allreduce, MPI_Alltoall});
    return true;
}

void mpi_finish(void)
{
    MPI_Finalize();
}

void mpi_abort(void)
{
    MPI_Abort(MPI_COMM_WORLD, 1);
}
