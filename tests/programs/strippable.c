/* An MPI job to be stripped: its functions are local, inlined, or end in a jump. A comment names each line
 * that a test expects. */
#include <mpi.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

static volatile double sink = 1;

static inline __attribute__((always_inline)) void inlined(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* in inlined */
}

NOINLINE static void exchange(void)
{
    int value = 0;
    inlined(); /* in exchange */
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    sink += value;
}

NOINLINE static void jumps(void)
{
    sink++;
    exchange(); /* in jumps */
}

NOINLINE static void jumps_to_mpi(void)
{
    sink++;
    MPI_Barrier(MPI_COMM_SELF);
}

NOINLINE static void chemistry(void)
{
    for (int i = 0; i < 100000; i++) {
        sink = sink / 3 + 1;
        sink = sink / 5 + 2;
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const clock_t end = clock() + (argc > 1 ? CLOCKS_PER_SEC / 3 : 0);
    while (clock() < end) {
        chemistry();
        for (int i = 0; i < 100000; i++)
            sink = sink / 7 + 3;
    }
    jumps(); /* in main */
    jumps_to_mpi();
    MPI_Finalize();
    return 0;
}
