/* reaction: heat spreads through a rod, and fuel reacts where it is hot, which is on the last rank. Diffusion
 * takes the most time, so a profile points at it, but ranks wait for the reaction. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { CELLS = 2000, STEPS = 200, SWEEPS = 500, SUBSTEPS = 150 };

static double heat[CELLS + 2], fuel[CELLS + 2];

static void diffuse(void)
{
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 1; i <= CELLS; i++)
            heat[i] += 1e-4 * (heat[i - 1] - 2 * heat[i] + heat[i + 1]);
}

static void react(void)
{
    for (int i = 1; i <= CELLS; i++)
        for (int substep = 0; heat[i] > 500 && substep < SUBSTEPS; substep++)
            fuel[i] -= 1e-5 * fuel[i] * exp(-fuel[i] / heat[i]);
}

static void exchange_halos(int rank, int ranks)
{
    const int left = rank ? rank - 1 : MPI_PROC_NULL, right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(&heat[1], 1, MPI_DOUBLE, left, 0, &heat[CELLS + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(&heat[CELLS], 1, MPI_DOUBLE, right, 1, &heat[0], 1, MPI_DOUBLE, left, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < CELLS + 2; i++) {
        heat[i] = rank == ranks - 1 ? 900 : 300;
        fuel[i] = 1;
    }
    for (int step = 0; step < STEPS; step++) {
        diffuse();
        react();
        exchange_halos(rank, ranks);
    }
    if (rank == ranks - 1)
        printf("fuel left %.3f\n", fuel[CELLS / 2]);
    return MPI_Finalize();
}
