/* imbalance [fixed]: a solver in which rank 0 assembles four times as many elements as the others. Its
 * neighbours wait in the halo exchange, and make the rest wait in the reduction. */
#include "example.h"

static void exchange_halos(double *edge)
{
    const int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
    MPI_Sendrecv_replace(edge, 1, MPI_DOUBLE, right, 0, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void time_step(double elements)
{
    double edge = rank, residual = 1, step_size = 0.1;
    MPI_Bcast(&step_size, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    work(10 * elements); /* the cause: assembly */
    exchange_halos(&edge);
    work(10); /* the solve is balanced */
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    const bool fixed = strcmp(start(&argc, &argv), "fixed") == 0;
    for (int step = 0; step < 20; step++)
        time_step(share_of_work(0, 4, fixed));
    return finish();
}
