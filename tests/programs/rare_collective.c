/* Two ranks exchange messages with two tags, far more between two barriers than a small burst holds. */
#include "tests/programs/program.h"

enum { STEPS = 300, EXCHANGES = 2000 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int peer = 1 - world_rank();
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < EXCHANGES; i++)
            MPI_Sendrecv(NULL, 0, MPI_BYTE, peer, i % 2, NULL, 0, MPI_BYTE, peer, i % 2, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
