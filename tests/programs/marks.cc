#include "recorder/include/tarry.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    tarry_region_begin("mpi_setup"); // which must not be taken for an MPI function
    MPI_Barrier(MPI_COMM_WORLD);
    tarry_region_end("mpi_setup");
    MPI_Finalize();
}
