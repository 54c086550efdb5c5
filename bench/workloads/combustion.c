/* combustion [NAME=NUMBER]...: a strip of reacting gas on 2 ranks, in the forms that the predictions are
 * checked against. It prints a checksum, which depends only on `sweeps`, `iterations` and the other sizes. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define OPTIONS(X)                                                                               \
    X(steps, 200)                                                                                \
    X(sweeps, 8)                                                                                 \
    X(iterations, 20) /* of each burning cell */                                                 \
    X(front, 0)       /* the steps after which the fire is on the other rank */                  \
    X(shared, 0)      /* the rank with the fire hands cells over */                              \
    X(checkpoints, 0) /* the steps between them */                                               \
    X(cooling, 0)     /* iterations of a second phase, which is longer on the other rank */      \
    X(barrier, 0)     /* between the phases */                                                   \
    X(fences, 0)      /* the halo is put between 2 of them; a third stands between the phases */ \
    X(halo, 1)        /* its cells */                                                            \
    X(overlap, 0)     /* it travels during the sweeps */                                         \
    X(polls, 0)       /* it is awaited in a loop */

#define DEFINE(name, value) static long name = value;
OPTIONS(DEFINE)

enum { CELLS = 1 << 16, FEW = CELLS / 32, MANY = 6 * FEW };

static double heat[CELLS], fuel[CELLS], outgoing[CELLS], ghost[CELLS];
static int rank, other;
static MPI_Win window;

/* Gauss-Seidel. */
NOINLINE static void conduct(void)
{
    for (long sweep = 0; sweep < sweeps; sweep++)
        for (int i = 1; i < CELLS - 1; i++)
            heat[i] = (heat[i - 1] + heat[i + 1] + fuel[i]) / 3.01;
}

/* Newton's method for an implicit step of u' = 1 - u^3. */
static inline void relax(double *cells, int count, long turns)
{
    for (int i = 0; i < count; i++) {
        double u = cells[i];
        for (long turn = 0; turn < turns; turn++)
            u -= (u - cells[i] - 0.1 * (1 - u * u * u)) / (1 + 0.3 * u * u);
        cells[i] = u;
    }
}

NOINLINE static void react(double *cells, int count)
{
    relax(cells, count, iterations);
}

NOINLINE static void cool(int count)
{
    relax(heat, count, cooling);
}

static void burn(int has_fire)
{
    enum { HANDED = (MANY - FEW) / 2 };
    static double guests[HANDED];
    double *handed = fuel + MANY - HANDED;
    if (!shared) {
        react(fuel, has_fire ? MANY : FEW);
    } else if (has_fire) {
        MPI_Send(handed, HANDED, MPI_DOUBLE, other, 1, MPI_COMM_WORLD);
        react(fuel, MANY - HANDED);
        MPI_Recv(handed, HANDED, MPI_DOUBLE, other, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(guests, HANDED, MPI_DOUBLE, other, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        react(fuel, FEW);
        react(guests, HANDED);
        MPI_Send(guests, HANDED, MPI_DOUBLE, other, 1, MPI_COMM_WORLD);
    }
}

NOINLINE static void checkpoint(void)
{
    FILE *file = fopen("checkpoint.txt", "w");
    for (int i = 0; file && i < CELLS; i++)
        fprintf(file, "%.17g %.17g\n", heat[i], fuel[i]);
    if (!file || fflush(file) || fsync(fileno(file)) || fclose(file))
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static void put_halo(void)
{
    MPI_Win_fence(0, window);
    MPI_Put(outgoing, (int)halo, MPI_DOUBLE, other, 0, (int)halo, MPI_DOUBLE, window);
    MPI_Win_fence(0, window);
}

static void exchange_and_conduct(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    memcpy(outgoing, heat + CELLS - halo, (size_t)halo * sizeof *heat);
    if (fences) {
        put_halo();
    } else {
        MPI_Irecv(ghost, (int)halo, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(outgoing, (int)halo, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, &requests[1]);
    }
    if (overlap)
        conduct();
    for (int done = !polls; !done;)
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    heat[0] = ghost[0];
    if (!overlap)
        conduct();
}

static void read_option(const char *word)
{
#define READ(name, value)                               \
    if (strncmp(word, #name "=", sizeof #name) == 0) {  \
        (name) = strtol(word + sizeof #name, NULL, 10); \
        return;                                         \
    }
    OPTIONS(READ)
    MPI_Abort(MPI_COMM_WORLD, 2);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = 1 - rank;
    for (int i = 1; i < argc; i++)
        read_option(argv[i]);
    for (int i = 0; i < CELLS; i++)
        fuel[i] = 1.0 / (i % 7 + 2);
    if (fences)
        MPI_Win_create(ghost, sizeof ghost, sizeof *ghost, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    double sum = 0;
    for (long step = 0; step < steps; step++) {
        const int has_fire = front ? step / front % 2 == rank : rank == 1;
        exchange_and_conduct();
        burn(has_fire);
        if (barrier)
            MPI_Barrier(MPI_COMM_WORLD); /* between the phases */
        if (fences > 2)
            MPI_Win_fence(0, window); /* between the phases */
        if (cooling)
            cool(has_fire ? FEW : MANY);
        if (rank == 0 && checkpoints && step % checkpoints == 0)
            checkpoint();
        if (!overlap && !polls)
            MPI_Allreduce(&heat[MANY - 1], &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Allreduce(&heat[MANY - 1], &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("checksum %.17g\n", sum);
    if (fences)
        MPI_Win_free(&window);
    return MPI_Finalize();
}
