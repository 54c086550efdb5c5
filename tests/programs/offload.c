/* Offloads to the host device of LLVM. Rank 1's kernel has a planted delay. */
#include "tests/programs/program.h"

#include <omp.h>
#include <unistd.h>

enum { ITEMS = 1000 };

static NOINLINE void solve(int *values, unsigned microseconds)
{
#pragma omp target map(tofrom : values [0:ITEMS])
    {
        usleep(microseconds);
        values[0]++;
    }
}

int main(int argc, char **argv)
{
    static int values[ITEMS];
    MPI_Init(&argc, &argv);
    REQUIRE(omp_get_num_devices() > 0);
    solve(values, world_rank() == 1 ? 300000 : 1000);
    MPI_Barrier(MPI_COMM_WORLD);
#pragma omp target data map(to : values)
    {
#pragma omp target teams distribute parallel for num_teams(2) num_threads(2)
        for (int i = 0; i < ITEMS; i++)
            values[i]++;
#pragma omp target nowait
        values[0]++;
#pragma omp taskwait
#pragma omp target update from(values)
    }
    REQUIRE(values[0] == 3 && values[1] == 1);
    MPI_Finalize();
    return 0;
}
