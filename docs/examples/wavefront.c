/* wavefront [fixed]: planes flow through a pipeline of ranks, and rank 1 takes three times as long for each.
 * The ranks behind it pass the wait along, so most of the waiting is for ranks that are innocent. */
#include "example.h"

static void sweep_plane(double cells)
{
    const int upstream = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    const int downstream = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    double flux = 1;
    MPI_Recv(&flux, 1, MPI_DOUBLE, upstream, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    work(10 * cells); /* the cause: the sweep */
    MPI_Send(&flux, 1, MPI_DOUBLE, downstream, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    const bool fixed = strcmp(start(&argc, &argv), "fixed") == 0;
    for (int plane = 0; plane < 30; plane++)
        sweep_plane(share_of_work(1, 3, fixed));
    return finish();
}
