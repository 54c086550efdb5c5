/* For the examples whose work is a sleep, so that they behave alike on any number of cores. Record them with
 * TARRY_SAMPLE=off, or the report will name the sleep. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static int rank, ranks;
static double start_time;

static inline void work(double milliseconds)
{
    const long nanoseconds = (long)(milliseconds * 1e6);
    nanosleep(&(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL);
}

/* Returns the program's argument, or "". */
static inline const char *start(int *argc, char ***argv)
{
    MPI_Init(argc, argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Barrier(MPI_COMM_WORLD);
    start_time = MPI_Wtime();
    return *argc > 1 ? (*argv)[1] : "";
}

/* Rank `unlucky` has `factor` times the share of the others, unless the same total is spread evenly. */
static inline double share_of_work(int unlucky, double factor, bool even)
{
    if (even)
        return (ranks - 1 + factor) / ranks;
    return rank == unlucky ? factor : 1;
}

static inline int finish(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("seconds %.3f\n", MPI_Wtime() - start_time);
    return MPI_Finalize();
}
