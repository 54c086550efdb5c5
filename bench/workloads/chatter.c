/* The worst case for a tracer: nothing but tiny MPI calls between pairs of ranks.
 *
 *   chatter STEPS [DEPTH]
 *
 * DEPTH puts that many more frames under the calls. Prints nanoseconds per MPI call, without MPI_Init and
 * MPI_Finalize. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CALLS_PER_STEP = 4 };

static __attribute__((noinline)) void step(int peer)
{
    double out = 1, in;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(&in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static __attribute__((noinline)) void descend(int depth, int steps, int peer)
{
    if (depth > 1)
        descend(depth - 1, steps, peer);
    else
        for (int i = 0; i < steps; i++)
            step(peer);
    __asm__ volatile(""); /* forbids a tail call */
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: chatter STEPS [DEPTH]\n", stderr);
        return 2;
    }
    const int steps = atoi(argv[1]), depth = argc > 2 ? atoi(argv[2]) : 0;
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (depth)
        descend(depth, steps, rank ^ 1);
    else
        for (int i = 0; i < steps; i++)
            step(rank ^ 1);
    if (rank == 0)
        printf("ns_per_call %.1f\n", (MPI_Wtime() - start) * 1e9 / steps / CALLS_PER_STEP);
    MPI_Finalize();
    return 0;
}
