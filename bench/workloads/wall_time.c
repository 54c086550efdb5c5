/* Preloaded into a job that is not recorded, this has each rank print its time from MPI_Init to MPI_Finalize.
 */
#include <mpi.h>
#include <stdio.h>

static double start;

int MPI_Init(int *argc, char ***argv)
{
    const int result = PMPI_Init(argc, argv);
    start = PMPI_Wtime();
    return result;
}

int MPI_Finalize(void)
{
    printf("\nseconds %.6f\n", PMPI_Wtime() - start);
    fflush(stdout);
    return PMPI_Finalize();
}
