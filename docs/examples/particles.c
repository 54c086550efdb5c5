/* particles [fixed]: ranks push particles and deposit their charge with one-sided operations. The particles
 * have gathered on the last rank, and everyone waits for it in the fence. */
#include "example.h"

static void advance(MPI_Win grid, double particles)
{
    const double charge = 1;
    MPI_Win_fence(0, grid);
    work(10 * particles); /* the cause: the push */
    MPI_Accumulate(&charge, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, 1, MPI_DOUBLE, MPI_SUM, grid);
    MPI_Win_fence(0, grid);
    work(15); /* the field solve is balanced */
}

int main(int argc, char **argv)
{
    const bool fixed = strcmp(start(&argc, &argv), "fixed") == 0;
    double *density;
    MPI_Win grid;
    MPI_Win_allocate(sizeof *density, sizeof *density, MPI_INFO_NULL, MPI_COMM_WORLD, &density, &grid);
    *density = 0;
    for (int step = 0; step < 20; step++)
        advance(grid, share_of_work(ranks - 1, 3.5, fixed));
    MPI_Win_free(&grid);
    return finish();
}
