/* put_flush STEPS: pairs of ranks put and flush in one passive epoch. Prints nanoseconds per MPI call. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: put_flush STEPS\n", stderr);
        return 2;
    }
    const int steps = atoi(argv[1]);
    int rank;
    double value = 1, *memory;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(sizeof value, sizeof value, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_lock_all(0, window);
    const double start = MPI_Wtime();
    for (int i = 0; i < steps; i++) {
        MPI_Put(&value, 1, MPI_DOUBLE, rank ^ 1, 0, 1, MPI_DOUBLE, window);
        MPI_Win_flush(rank ^ 1, window);
    }
    if (rank == 0)
        printf("ns_per_call %.1f\n", (MPI_Wtime() - start) * 1e9 / steps / 2);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
