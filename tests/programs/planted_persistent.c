/* Known delays in persistent collectives. test_mpi_4.py has the expectations. */
#include "tests/programs/persistent.h"
#include "tests/programs/planted.h"

#define WORLD MPI_COMM_WORLD

static MPI_Comm line;
static int one = 1, sums[2], gathered[4];

static void run_once(MPI_Request *request)
{
    MPI_Start(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static MPI_Request make_sum(int *sum)
{
    MPI_Request request;
    INIT(Allreduce, &one, sum, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    return request;
}

static void repeated_allreduce(void)
{
    MPI_Request request = make_sum(sums);
    for (int round = 0; round < 4; round++) {
        sleep_ms(rank == 2 ? DELAY_MS / 4 : 0);
        run_once(&request);
        REQUIRE(sums[0] == 4);
    }
    MPI_Request_free(&request);
}

static void broadcast(void)
{
    MPI_Request request;
    INIT(Bcast, sums, 1, MPI_INT, 1, WORLD, MPI_INFO_NULL, &request);
    delay_on(1);
    run_once(&request);
    MPI_Request_free(&request);
}

/* Rank 3 starts the second one first, and the first one late. */
static void other_order(void)
{
    MPI_Request requests[] = {make_sum(&sums[0]), make_sum(&sums[1])};
    MPI_Start(&requests[rank == 3]);
    delay_on(3);
    MPI_Start(&requests[rank != 3]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void neighbors_together(void)
{
    MPI_Request requests[2];
    for (size_t i = 0; i < 2; i++)
        INIT(Neighbor_allgather, &one, 1, MPI_INT, &gathered[2 * i], 1, MPI_INT, line, MPI_INFO_NULL,
             &requests[i]);
    delay_on(0);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void tested_barrier(void)
{
    MPI_Request request;
    INIT(Barrier, WORLD, MPI_INFO_NULL, &request);
    delay_on(0);
    MPI_Start(&request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

/* Rank 1 makes them, and starts them once, in a pause. */
static void after_a_pause(void)
{
    MPI_Pcontrol(rank != 1);
    MPI_Request requests[] = {make_sum(sums), MPI_REQUEST_NULL};
    INIT(Neighbor_allgather, &one, 1, MPI_INT, gathered, 1, MPI_INT, line, MPI_INFO_NULL, &requests[1]);
    for (int round = 0; round < 2; round++) {
        delay_on(round ? 3 : -1);
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Pcontrol(1);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* Rank 1 never starts the second round. */
static void hang(void)
{
    MPI_Request request = make_sum(sums);
    run_once(&request);
    if (rank == 1)
        MPI_Recv(sums, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    run_once(&request);
}

int main(int argc, char **argv)
{
    static void (*const scenarios[])(void) = {repeated_allreduce, broadcast,      other_order,
                                              neighbors_together, tested_barrier, after_a_pause};
    MPI_Init(&argc, &argv);
    MPI_Cart_create(WORLD, 1, (int[]){4}, (int[]){0}, 0, &line);
    if (argc > 1)
        run_scenarios((void (*const[])(void)){hang}, 1);
    run_scenarios(scenarios, sizeof scenarios / sizeof *scenarios);
    MPI_Finalize();
    return 0;
}
