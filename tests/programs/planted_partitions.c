/* Known delays in partitioned messages from rank 0 to rank 1. test_mpi_4.py has the expectations. */
#include "tests/programs/planted.h"

#include <pthread.h>

enum { PARTITIONS = 4, TAG = 5 };

static int data[2][PARTITIONS];

/* The receiver has half as many partitions. */
static MPI_Request make(int *buffer)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Psend_init(buffer, PARTITIONS, 1, MPI_INT, 1, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(buffer, PARTITIONS / 2, 2, MPI_INT, 0, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    return request;
}

static MPI_Request started(void)
{
    MPI_Request request = make(data[0]);
    MPI_Start(&request);
    return request;
}

static void finish(MPI_Request *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    MPI_Request_free(request);
}

static NOINLINE void fill_slowly(MPI_Request request, int partition, long milliseconds)
{
    sleep_ms(milliseconds);
    data[0][partition] = partition;
    MPI_Pready(partition, request);
    KEEP_FRAME();
}

static void late_partition(void)
{
    MPI_Request request = make(data[0]);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        if (rank == 0) {
            MPI_Pready_list(2, (int[]){3, 0}, request);
            MPI_Pready_range(2, 2, request);
            fill_slowly(request, 1, DELAY_MS / 2);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        REQUIRE(data[0][1] == 1);
    }
    MPI_Request_free(&request);
}

/* Asks again about a partition that has come. */
static void polled_partitions(void)
{
    MPI_Request request = started();
    for (int i = 0; rank == 0 && i < PARTITIONS; i++)
        fill_slowly(request, i, DELAY_MS / PARTITIONS);
    for (int first = 0, second = 0; rank == 1 && !(first && second);) {
        MPI_Parrived(request, 0, &first);
        MPI_Parrived(request, 1, &second);
    }
    finish(&request);
}

static void *fill_one(void *request)
{
    static _Atomic int next;
    const int partition = next++;
    fill_slowly(*(MPI_Request *)request, partition, partition == 2 ? DELAY_MS : 0);
    return NULL;
}

static void filled_by_threads(void)
{
    MPI_Request request = started();
    pthread_t threads[PARTITIONS];
    const int count = rank == 0 ? PARTITIONS : 0;
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, fill_one, &request) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    finish(&request);
}

/* Two of them and a plain message share one envelope. Only the first is late, and it is sent last. */
static void one_envelope(void)
{
    MPI_Request late = make(data[0]), prompt = make(data[1]);
    MPI_Start(&late);
    MPI_Start(&prompt);
    if (rank == 0) {
        MPI_Pready_range(0, PARTITIONS - 1, prompt);
        MPI_Send(NULL, 0, MPI_INT, 1, TAG, MPI_COMM_WORLD);
        sleep_ms(DELAY_MS);
        MPI_Pready_range(0, PARTITIONS - 1, late);
    }
    finish(&late);
    finish(&prompt);
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void late_start(void)
{
    MPI_Request request = make(data[0]);
    delay_on(1);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready_range(0, PARTITIONS - 1, request);
    finish(&request);
}

/* The sender's pause holds the first round, and the start of the second. */
static void after_a_pause(void)
{
    MPI_Pcontrol(rank);
    MPI_Request request = started();
    if (rank == 0)
        MPI_Pready_range(0, PARTITIONS - 1, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Start(&request);
    if (rank == 0) {
        MPI_Pready_range(1, PARTITIONS - 1, request);
        MPI_Pcontrol(1);
        fill_slowly(request, 0, DELAY_MS);
    }
    finish(&request);
}

static void forgotten_partition(void)
{
    MPI_Request request = started();
    if (rank == 0)
        MPI_Pready_range(1, PARTITIONS - 1, request);
    finish(&request);
}

int main(int argc, char **argv)
{
    static void (*const scenarios[])(void) = {late_partition, polled_partitions, filled_by_threads,
                                              one_envelope,   late_start,        after_a_pause};
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    REQUIRE(level == MPI_THREAD_MULTIPLE);
    rank = world_rank();
    if (argc > 1)
        forgotten_partition();
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        scenarios[i]();
    }
    MPI_Finalize();
    return 0;
}
