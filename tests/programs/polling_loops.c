/* polling_loops SCENARIO: rank 0 is late by a sleep, and rank 1 polls for it in the scenario's way. */
#include "tests/programs/scenario.h"

enum { LATE_MS = 100, STEPS = 6 };

static volatile double sink;
static int value;

static void test_until_done(void (*between)(void))
{
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; !done; between())
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void nothing(void)
{
}

static void short_sleep(void)
{
    nanosleep(&(struct timespec){0, 100000}, NULL);
}

static void long_sleep(void)
{
    sleep_ms(3);
}

NOINLINE static void compute(void)
{
    for (int i = 1; i < 100000; i++)
        sink += 1.0 / i;
}

static void spin(void)
{
    test_until_done(nothing);
}

static void short_sleeps(void)
{
    test_until_done(short_sleep);
}

static void long_sleeps(void)
{
    test_until_done(long_sleep);
}

static void overlap(void)
{
    test_until_done(compute);
}

static void probe(void)
{
    for (int found = 0; !found;)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(spin),        SCENARIO(short_sleeps),
                                                SCENARIO(long_sleeps), SCENARIO(overlap),
                                                SCENARIO(probe),       {0}};
    MPI_Init(&argc, &argv);
    for (int step = 0; step < STEPS; step++)
        if (world_rank() == 0) {
            sleep_ms(LATE_MS);
            MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        } else if (world_rank() == 1) {
            run_scenario(scenarios, argv[1]);
        }
    return MPI_Finalize();
}
