/* endings SCENARIO: on pairs of ranks, exchanges STEPS messages and then ends badly. Each rank prints "RANK
 * PID" before it hangs. */
#include "tests/programs/scenario.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { STEPS = 1000, LONG_SECONDS = 50, SETTLE_MS = 200 };

static int me, value;

static void announce(void)
{
    printf("%d %d\n", me, getpid());
    fflush(stdout);
}

/* Returns on rank 0 only, once rank 1 is in a receive. */
static NOINLINE void leave_rank_1_waiting(void)
{
    if (me == 1)
        MPI_Recv(&value, 1, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE);
    sleep_ms(SETTLE_MS);
}

static void aborts(void)
{
    leave_rank_1_waiting();
    MPI_Abort(WORLD, 9);
}

static void exits(void)
{
    leave_rank_1_waiting();
    exit(4);
}

static void crashes(void)
{
    leave_rank_1_waiting();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    raise(SIGSEGV);
}

static NOINLINE void deadlock(void)
{
    MPI_Request requests[2];
    int unused;
    announce();
    if (me == 0) {
        MPI_Ssend(&value, 1, MPI_INT, 1, 5, WORLD);
        return;
    }
    MPI_Irecv(&unused, 1, MPI_INT, MPI_ANY_SOURCE, 7, WORLD, &requests[1]);
    MPI_Irecv(&value, 1, MPI_INT, 0, 6, WORLD, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void polls_for_ever(void)
{
    MPI_Request request;
    announce();
    if (me == 0)
        MPI_Barrier(WORLD);
    MPI_Irecv(&value, 1, MPI_INT, 0, 6, WORLD, &request);
    for (int flag = 0; !flag;)
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

static void one_finalizes(void)
{
    announce();
    if (me != 2)
        MPI_Barrier(WORLD);
}

static NOINLINE void culprit(void)
{
    sleep(LONG_SECONDS);
    puts("woken");
    fflush(stdout);
}

static void sleeps(void)
{
    announce();
    if (me == 0)
        culprit();
    MPI_Barrier(WORLD);
}

static NOINLINE void spinning_culprit(void)
{
    for (const time_t start = time(NULL); time(NULL) - start < LONG_SECONDS;)
        continue;
}

static void spins(void)
{
    if (me == 0)
        spinning_culprit();
    MPI_Barrier(WORLD);
}

static void on_terminate(int signal_number)
{
    static const char text[] = "own handler\n";
    _exit(write(STDOUT_FILENO, text, sizeof text - 1) > 0 ? 100 + signal_number : 1);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(aborts),   SCENARIO(exits),          SCENARIO(crashes),
        SCENARIO(deadlock), SCENARIO(polls_for_ever), SCENARIO(one_finalizes),
        SCENARIO(sleeps),   SCENARIO(spins),          {0}};
    if (getenv("OWN_HANDLER"))
        signal(SIGTERM, on_terminate);
    MPI_Init(&argc, &argv);
    me = world_rank();
    for (int i = 0; i < STEPS; i++)
        MPI_Sendrecv_replace(&value, 1, MPI_INT, me ^ 1, 0, me ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
    run_scenario(scenarios, argv[1]);
    MPI_Finalize();
    return 0;
}
