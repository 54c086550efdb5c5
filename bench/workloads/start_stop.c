/* Prints the seconds of MPI_Init and MPI_Finalize on rank 0, around a few communicators and calls that give
 * the recorder definitions to unify; and the bytes that it had written when MPI_Init returned. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void print_written(void)
{
    char line[64];
    FILE *counts = fopen("/proc/self/io", "r");
    while (counts && fgets(line, sizeof line, counts))
        if (strncmp(line, "wchar", 5) == 0)
            fputs(line, stdout);
    if (counts)
        fclose(counts);
}

int main(int argc, char **argv)
{
    const double start = now();
    MPI_Init(&argc, &argv);
    const double initialized = now();
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        print_written();
    for (int width = 2; width <= 8; width *= 2) {
        MPI_Comm part;
        MPI_Comm_split(MPI_COMM_WORLD, rank / width, rank, &part);
        MPI_Barrier(part);
        MPI_Comm_free(&part);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    const double finalizing = now();
    MPI_Finalize();
    if (rank == 0)
        printf("init %.4f\nfinalize %.4f\n", initialized - start, now() - finalizing);
    return 0;
}
