// An error handler throws through every other call: throwing_handler ROUNDS
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <cstdlib>

// NOLINTNEXTLINE(cert-dcl50-cpp): MPI wants this type
static void throw_code(MPI_Comm *, int *code, ...)
{
    throw *code;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(throw_code, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    const long rounds = std::strtol(argv[1], nullptr, 10);
    long caught = 0;
    for (long round = 0; round < rounds; round++) {
        try {
            MPI_Send(nullptr, -1, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        } catch (int) {
            caught++;
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return caught != rounds;
}
