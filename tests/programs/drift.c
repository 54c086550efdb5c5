/* drift SCENARIO: time steps whose imbalance changes over the run. Work is planted in CPU time, so that a
 * busy machine adds to it only as preemption. */
#include "tests/programs/scenario.h"

enum { STEPS = 120, EVEN_MS = 8, MOST_MS = 24, TERMS = 50000 };

static volatile double sink;
static double progress; /* from 0 to 1 */

NOINLINE static void diffuse(void)
{
    FOR_CPU_MS(EVEN_MS)
    for (int i = 1; i < TERMS; i++)
        sink += 1.0 / i;
}

NOINLINE static void react(int rank, double share)
{
    FOR_CPU_MS(world_rank() == rank ? share * MOST_MS : 0)
    for (int i = 1; i < TERMS; i++)
        sink -= 1.0 / i;
}

NOINLINE static void nap(int rank, double share)
{
    if (world_rank() == rank)
        sleep_ms((long)(share * MOST_MS));
    KEEP_FRAME();
}

static void steady(void)
{
    diffuse();
    react(1, 0.5);
}

/* For a run without samples, where preemption would pass for work. Ranks that sleep hardly suffer any. */
static void grows(void)
{
    sleep_ms(MOST_MS);
    nap(1, 2 * progress * progress);
}

static void moves(void)
{
    diffuse();
    react((int)(progress * world_size()), 0.7);
}

/* Two functions in one stretch between calls, which only samples tell apart. */
static void switches(void)
{
    diffuse();
    if (progress < 0.5)
        nap(1, 0.7);
    else
        react(1, 0.7);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    REQUIRE(argc == 2);
    for (int step = 0; step < STEPS; step++) {
        progress = (double)step / STEPS;
        run_scenario(
            (const struct scenario[]){
                SCENARIO(steady), SCENARIO(grows), SCENARIO(moves), SCENARIO(switches), {0}},
            argv[1]);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
