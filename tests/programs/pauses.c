/* pauses SCENARIO [STEPS]: runs on 2 ranks that are recorded only in part. */
#include "tests/programs/scenario.h"

#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

enum { DELAY_MS = 300, STEP_MS = 10 };

static int me, peer, steps;

static void epoch(MPI_Win win, MPI_Group partner)
{
    MPI_Win_post(partner, 0, win);
    MPI_Win_start(partner, 0, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
}

/* Rank 1 pauses with one receive open, and resumes with another. Rank 0's last send is late. */
static void one_rank(void)
{
    int values[5] = {0}, *memory;
    MPI_Request before, during;
    MPI_Win win;
    MPI_Group world, partner;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &partner);
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &win);
    if (me == 0) {
        for (int i = 0; i < 4; i++)
            MPI_Send(&values[i], 1, MPI_INT, 1, 7, WORLD);
        MPI_Recv(values, 1, MPI_INT, 1, 8, WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Irecv(&values[0], 1, MPI_INT, 0, 7, WORLD, &before);
        MPI_Pcontrol(0);
        MPI_Wait(&before, MPI_STATUS_IGNORE);
        MPI_Recv(&values[1], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(&values[2], 1, MPI_INT, 0, 7, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(&values[3], 1, MPI_INT, 0, 7, WORLD, &during);
        MPI_Send(values, 1, MPI_INT, 0, 8, WORLD);
    }
    epoch(win, partner);
    MPI_Barrier(WORLD);
    MPI_Pcontrol(1);
    if (me == 0) {
        sleep_ms(DELAY_MS);
        MPI_Send(&values[4], 1, MPI_INT, 1, 7, WORLD);
    } else {
        MPI_Wait(&during, MPI_STATUS_IGNORE);
        MPI_Recv(&values[4], 1, MPI_INT, 0, 7, WORLD, MPI_STATUS_IGNORE);
    }
    epoch(win, partner);
    MPI_Barrier(WORLD);
    MPI_Win_free(&win);
}

static void step(void)
{
    int out = me, in;
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_INT, peer, 0, WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_INT, peer, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &in, 1, MPI_INT, MPI_SUM, WORLD);
    REQUIRE(in == 1);
}

static void slow_steps(void)
{
    for (int i = 0; i < steps; i++) {
        sleep_ms((long)STEP_MS * me);
        step();
    }
}

static void fast_steps(void)
{
    for (int i = 0; i < steps; i++)
        step();
}

static void new_comms(void)
{
    for (int i = 0; i < steps; i++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
        MPI_Comm_free(&comm);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(one_rank), SCENARIO(slow_steps), SCENARIO(fast_steps), SCENARIO(new_comms), {0}};
    MPI_Init(&argc, &argv);
    me = world_rank();
    peer = me ^ 1;
    steps = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    run_scenario(scenarios, argv[1]);
    MPI_Finalize();
    if (me == 0)
        puts("done");
    return 0;
}
