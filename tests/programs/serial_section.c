/* serial_section WORK_MS SERIAL_MS: the ranks share the work, then rank 0 alone does the serial part. */
#include "tests/programs/program.h"

#include <stdlib.h>

static NOINLINE void share_work(long milliseconds)
{
    MPI_Barrier(MPI_COMM_WORLD);
    sleep_ms(milliseconds / world_size());
    MPI_Barrier(MPI_COMM_WORLD);
    KEEP_FRAME();
}

static NOINLINE void write_results(long milliseconds)
{
    int value = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0)
        sleep_ms(milliseconds);
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    REQUIRE(argc == 3);
    share_work(strtol(argv[1], NULL, 10));
    write_results(strtol(argv[2], NULL, 10));
    MPI_Finalize();
    return 0;
}
