/* Preload this to slow MPI_Allreduce by SLOW_MS, on SLOW_RANK or else on all ranks, when it has from
 * SLOW_FROM to SLOW_TO bytes. It stands in for the library, so it goes after the recorder. */
#include "tests/programs/program.h"

#include <limits.h>
#include <stdlib.h>

static long setting(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    int rank, width;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Type_size(datatype, &width);
    const long bytes = (long)count * width;
    const int status = PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    if (rank == setting("SLOW_RANK", rank) && bytes >= setting("SLOW_FROM", 0) &&
        bytes <= setting("SLOW_TO", LONG_MAX))
        sleep_ms(setting("SLOW_MS", 0));
    return status;
}
