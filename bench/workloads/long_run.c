/* Runs whose trouble a short window would miss: long_run drift|checkpoint|slow|solver|churn STEPS */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { HALO = 64, CHECKPOINT_STEPS = 1000 };

#define OWN_FRAME __attribute__((noinline))

static int rank, ranks;
static volatile double field = 1;
static double halo[2][HALO];

/* A unit takes about half a microsecond. */
OWN_FRAME static void diffuse(double units)
{
    double value = field;
    for (long i = (long)(300 * units); i > 0; i--)
        value = value * 0.999999 + 1e-6;
    field = value;
}

OWN_FRAME static void react(double units)
{
    double value = field;
    for (long i = (long)(300 * units); i > 0; i--)
        value = value * 0.999998 + 2e-6;
    field = value;
}

OWN_FRAME static void exchange(int tag)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(halo[0], HALO, MPI_DOUBLE, (rank + ranks - 1) % ranks, tag, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(halo[1], HALO, MPI_DOUBLE, (rank + 1) % ranks, tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}

OWN_FRAME static void reduce(MPI_Comm comm)
{
    double residual = field;
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, comm);
}

OWN_FRAME static void checkpoint(void)
{
    static char block[4096];
    const int file = open("checkpoint.bin", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    for (int i = 0; file >= 0 && i < 8000; i++)
        if (write(file, block, sizeof block) < 0)
            break;
    close(file);
    unlink("checkpoint.bin");
}

/* The last rank's share grows all the time. */
static void drift(long steps)
{
    for (long step = 0; step < steps; step++) {
        diffuse(30);
        react(rank == ranks - 1 ? 60.0 * (double)step / (double)steps : 0);
        exchange((int)(step % 30000));
        reduce(MPI_COMM_WORLD);
    }
}

static void checkpoints(long steps)
{
    for (long step = 1; step <= steps; step++) {
        diffuse(40);
        exchange(0);
        if (rank == 0 && step % CHECKPOINT_STEPS == 0)
            checkpoint();
        reduce(MPI_COMM_WORLD);
    }
}

/* Each step has one long stretch, and then a solver with many short calls. */
static void slow(long steps)
{
    for (long step = 0; step < steps; step++) {
        diffuse(4e6);
        react(rank == ranks - 1 ? 3e6 : 0);
        for (int iteration = 0; iteration < 100000; iteration++) {
            diffuse(20);
            exchange(0);
            reduce(MPI_COMM_WORLD);
        }
    }
}

/* Passive puts under one lock for the whole run, then an active epoch, then a fence. */
static void solver(long steps)
{
    double *memory;
    MPI_Win passive, active;
    MPI_Group world, neighbors[2];
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    const int right = (rank + 1) % ranks, left = (rank + ranks - 1) % ranks;
    MPI_Group_incl(world, 1, &left, &neighbors[0]);
    MPI_Group_incl(world, 1, &right, &neighbors[1]);
    MPI_Win_allocate(sizeof halo, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &passive);
    MPI_Win_allocate(sizeof halo, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &active);
    MPI_Win_lock_all(0, passive);
    for (long step = 0; step < steps; step++) {
        MPI_Put(halo[0], HALO, MPI_DOUBLE, right, 0, HALO, MPI_DOUBLE, passive);
        MPI_Win_flush(right, passive);
        MPI_Win_post(neighbors[0], 0, active);
        MPI_Win_start(neighbors[1], 0, active);
        diffuse(30);
        react(rank == 0 ? 40 : 0);
        MPI_Put(halo[1], HALO, MPI_DOUBLE, right, 0, HALO, MPI_DOUBLE, active);
        MPI_Win_complete(active);
        MPI_Win_wait(active);
        diffuse(rank == 0 ? 10 : 20);
        MPI_Win_fence(0, active);
    }
    MPI_Win_unlock_all(passive);
    MPI_Win_free(&passive);
    MPI_Win_free(&active);
}

/* A new tag, and two new communicators, in every step. */
static void churn(long steps)
{
    for (long step = 0; step < steps; step++) {
        MPI_Comm copy, part;
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        MPI_Comm_split(copy, 0, rank, &part);
        react(rank == 0 ? 100 : 0);
        reduce(part);
        exchange((int)(step % 30000));
        MPI_Comm_free(&part);
        MPI_Comm_free(&copy);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long steps);
    } runs[] = {
        {"drift", drift}, {"checkpoint", checkpoints}, {"slow", slow}, {"solver", solver}, {"churn", churn}};
    for (size_t i = 0; argc == 3 && i < sizeof runs / sizeof *runs; i++)
        if (strcmp(argv[1], runs[i].name) == 0) {
            MPI_Init(&argc, &argv);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            MPI_Comm_size(MPI_COMM_WORLD, &ranks);
            runs[i].run(strtol(argv[2], NULL, 10));
            return MPI_Finalize();
        }
    fputs("usage: long_run drift|checkpoint|slow|solver|churn STEPS\n", stderr);
    return 2;
}
