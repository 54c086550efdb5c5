/* Makes communicators of all ranks in three orders: backwards, with ranks 17 and 18 swapped, and even ones
 * first. */
#include "tests/programs/program.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int rank = world_rank();
    const int keys[] = {-rank, rank == 17 ? 18 : rank == 18 ? 17 : rank, rank % 2};
    for (int i = 0; i < 3; i++) {
        MPI_Comm comm;
        MPI_Comm_split(MPI_COMM_WORLD, 0, keys[i], &comm);
        MPI_Barrier(comm);
    }
    MPI_Finalize();
    return 0;
}
