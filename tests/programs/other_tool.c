/* A PMPI tool to preload beside Tarry: it counts sends. */
#include <mpi.h>
#include <stdio.h>

static int started, sends;

int MPI_Init(int *argc, char ***argv)
{
    started++;
    return PMPI_Init(argc, argv);
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    sends++;
    return PMPI_Send(buffer, count, type, peer, tag, comm);
}

int MPI_Finalize(void)
{
    int total;
    PMPI_Allreduce(&sends, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("other tool: %d start, %d sends\n", started, total);
    return PMPI_Finalize();
}
