/* regions COUNT: that many parallel regions with no work in them. Prints the nanoseconds of one. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void run_regions(long count)
{
    for (long i = 0; i < count; i++) {
#pragma omp parallel
        __asm__ volatile("");
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    run_regions(100); /* starts the threads */
    const double start = MPI_Wtime();
    run_regions(count);
    printf("ns_per_call %.1f\n", (MPI_Wtime() - start) * 1e9 / (double)count);
    MPI_Finalize();
    return 0;
}
