/* ring [ROUNDS [DELAY_MS [STATUS]]]: a token goes round the ranks. Rank 0 sleeps before each round, and
 * prints the number of hops. */
#include "tests/programs/program.h"

#include <stdlib.h>

static NOINLINE void pass_token(int *token, long delay)
{
    const int rank = world_rank(), size = world_size();
    if (rank == 0)
        sleep_ms(delay);
    else
        MPI_Recv(token, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    ++*token;
    MPI_Send(token, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Recv(token, 1, MPI_INT, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int rounds = argc > 1 ? atoi(argv[1]) : 3;
    int token = 0;
    for (int round = 0; round < rounds; round++)
        pass_token(&token, argc > 2 ? atol(argv[2]) : 0);
    if (world_rank() == 0)
        printf("hops %d\n", token);
    MPI_Finalize();
    return argc > 3 ? atoi(argv[3]) : 0;
}
