/* collective_sizes every BYTES...: each collective at each size, with and without MPI_IN_PLACE.
 * collective_sizes solver: MPI_Allreduce of 800 bytes, 30 times in one function and 10 in another, and once
 * with 1,600 bytes on the first two ranks. */
#include "tests/programs/program.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RANKS = 8, MAX_BYTES = 1 << 15 };

static unsigned char out[MAX_RANKS * MAX_BYTES], in[MAX_RANKS * MAX_BYTES];

static inline __attribute__((always_inline)) void call_each(int n, int in_place)
{
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Datatype type = MPI_UNSIGNED_CHAR;
    int counts[MAX_RANKS], offsets[MAX_RANKS];
    for (int rank = 0; rank < MAX_RANKS; rank++) {
        counts[rank] = n;
        offsets[rank] = rank * n;
    }
#ifdef MPICH
    const int root = 0; /* version 4.0 crashes in a large in-place reduction to another rank */
#else
    const int root = 1;
#endif
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): MPI defines it so. */
    void *const place = MPI_IN_PLACE;
    const void *send = in_place ? place : out;
    const void *send_to_root = world_rank() == root ? send : out;
    void *receive_from_root = world_rank() == root && in_place ? place : in;
    MPI_Bcast(in, n, type, root, world);
    MPI_Gather(send_to_root, n, type, in, n, type, root, world);
    MPI_Gatherv(send_to_root, n, type, in, counts, offsets, type, root, world);
    MPI_Reduce(send_to_root, in, n, type, MPI_SUM, root, world);
    MPI_Scatter(out, n, type, receive_from_root, n, type, root, world);
    MPI_Scatterv(out, counts, offsets, type, receive_from_root, n, type, root, world);
    MPI_Allgather(send, n, type, in, n, type, world);
    MPI_Allgatherv(send, n, type, in, counts, offsets, type, world);
    MPI_Alltoall(send, n, type, in, n, type, world);
    MPI_Alltoallv(send, counts, offsets, type, in, counts, offsets, type, world);
    MPI_Allreduce(send, in, n, type, MPI_SUM, world);
    MPI_Reduce_scatter(send, in, counts, type, MPI_SUM, world);
    MPI_Reduce_scatter_block(send, in, n, type, MPI_SUM, world);
    MPI_Scan(send, in, n, type, MPI_SUM, world);
    MPI_Exscan(send, in, n, type, MPI_SUM, world);
}

static NOINLINE void separate(int bytes)
{
    call_each(bytes, 0);
}

static NOINLINE void in_place(int bytes)
{
    call_each(bytes, 1);
}

static NOINLINE void residual(void)
{
    MPI_Allreduce(out, in, 100, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static NOINLINE void energy(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): MPI defines it so. */
    MPI_Allreduce(MPI_IN_PLACE, in, 100, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static NOINLINE void solver(void)
{
    for (int step = 0; step < 30; step++) {
        residual();
        if (step % 3 == 0)
            energy();
    }
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() < 2 ? 0 : MPI_UNDEFINED, 0, &pair);
    if (pair == MPI_COMM_NULL)
        return;
    MPI_Allreduce(out, in, 200, MPI_DOUBLE, MPI_SUM, pair);
    MPI_Comm_free(&pair);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    REQUIRE(argc > 1 && world_size() <= MAX_RANKS);
    if (strcmp(argv[1], "solver") == 0)
        solver();
    for (int i = 2; i < argc; i++) {
        const int bytes = (int)strtol(argv[i], NULL, 10);
        REQUIRE(bytes <= MAX_BYTES);
        separate(bytes);
        in_place(bytes);
    }
    MPI_Finalize();
    return 0;
}
