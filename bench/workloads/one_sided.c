/* One flaw of one-sided communication at a time, or the same work without it: one_sided FLAW [fixed]
 * Both forms print the same checksum. Where four ranks are needed, work is a sleep, so that two cores will
 * do. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { CELLS = 4096, BLOCK = 64, ARRAYS = 24 };

#define OWN_FRAME __attribute__((noinline))

static int rank, ranks;
static bool is_fixed;
static MPI_Win window;
static long *cells, values[CELLS], checksum;

static void pause_us(long microseconds)
{
    nanosleep(&(struct timespec){0, 1000 * microseconds}, NULL);
}

OWN_FRAME static void compute_us(double microseconds)
{
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while (1e6 * (double)(now.tv_sec - start.tv_sec) + 1e-3 * (double)(now.tv_nsec - start.tv_nsec) <
           microseconds);
}

static int next_rank(void)
{
    return (rank + 1) % ranks;
}

static void get_block(long *block, int target)
{
    MPI_Get(block, BLOCK, MPI_LONG, target, 0, BLOCK, MPI_LONG, window);
    MPI_Win_flush(target, window);
}

OWN_FRAME static void factorize(void)
{
    int found;
    for (int column = 0; column < 200; column++) {
        compute_us(100);
        if (is_fixed)
            MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
}

OWN_FRAME static void no_progress(void)
{
    long block[BLOCK];
    MPI_Win_lock_all(0, window);
    for (int step = 0; step < 25; step++) {
        compute_us(rank == 0 ? 0 : 500);
        if (rank != 0) {
            get_block(block, 0);
            checksum += block[step];
        }
        factorize();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Win_unlock_all(window);
}

OWN_FRAME static void hot_target(void)
{
    long block[BLOCK];
    const int target = is_fixed ? next_rank() : 0;
    for (int step = 0; step < 50; step++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
        get_block(block, target);
        pause_us(5000);
        block[step]++;
        MPI_Put(block, BLOCK, MPI_LONG, target, 0, BLOCK, MPI_LONG, window);
        MPI_Win_unlock(target, window);
    }
}

OWN_FRAME static void shared_counter(void)
{
    enum { TASKS = 100000 };
    const long one = 1;
    MPI_Win_lock_all(0, window);
    for (long task = rank;; task += ranks) {
        if (!is_fixed) {
            MPI_Fetch_and_op(&one, &task, MPI_LONG, 0, 0, MPI_SUM, window);
            MPI_Win_flush(0, window);
        }
        if (task >= TASKS)
            break;
        compute_us(8);
        checksum += task;
    }
    MPI_Win_unlock_all(window);
    MPI_Barrier(MPI_COMM_WORLD);
    cells[0] = 0;
}

OWN_FRAME static void exclusive_read(void)
{
    long block[BLOCK];
    for (int step = 0; step < 50; step++) {
        const int target = step < 25 ? 0 : 1;
        MPI_Win_lock(is_fixed ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, window);
        get_block(block, target);
        pause_us(5000);
        MPI_Win_unlock(target, window);
        checksum += block[step];
    }
}

static long swap_if(long expected, long value)
{
    long found;
    MPI_Compare_and_swap(&value, &expected, &found, MPI_LONG, 0, 0, window);
    MPI_Win_flush(0, window);
    return found;
}

OWN_FRAME static void spin_lock(void)
{
    const long unlocked = 0, one = 1;
    MPI_Win_lock_all(0, window);
    for (int step = 0; step < 50; step++) {
        while (!is_fixed && swap_if(unlocked, one) != unlocked)
            pause_us(50);
        pause_us(5000);
        MPI_Accumulate(&one, 1, MPI_LONG, 0, 1, 1, MPI_LONG, MPI_SUM, window);
        if (!is_fixed)
            MPI_Accumulate(&unlocked, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_REPLACE, window);
        MPI_Win_flush(0, window);
        pause_us(500);
    }
    MPI_Win_unlock_all(window);
}

/* The others wait for a flag on rank 0, or for a message. */
OWN_FRAME static void remote_spin(void)
{
    MPI_Win_lock_all(0, window);
    for (long step = 1; step <= 25; step++) {
        long seen = 0;
        if (rank == 0) {
            pause_us(20000);
            MPI_Accumulate(&step, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_REPLACE, window);
            MPI_Win_flush(0, window);
        }
        if (is_fixed)
            MPI_Bcast(&seen, 1, MPI_LONG, 0, MPI_COMM_WORLD);
        while (!is_fixed && rank != 0 && seen < step) {
            MPI_Fetch_and_op(NULL, &seen, MPI_LONG, 0, 0, MPI_NO_OP, window);
            MPI_Win_flush(0, window);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Win_unlock_all(window);
}

OWN_FRAME static void flush_each_operation(void)
{
    MPI_Win_lock_all(0, window);
    for (int step = 0; step < 400; step++) {
        compute_us(1000);
        for (int cell = 0; cell < CELLS; cell += BLOCK / 2) {
            MPI_Put(&values[cell], BLOCK / 2, MPI_LONG, next_rank(), cell, BLOCK / 2, MPI_LONG, window);
            if (!is_fixed)
                MPI_Win_flush(next_rank(), window);
        }
        MPI_Win_flush_all(window);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Win_unlock_all(window);
}

OWN_FRAME static void empty_flushes(void)
{
    MPI_Win arrays[ARRAYS];
    for (int i = 0; i < ARRAYS; i++) {
        MPI_Win_create(cells + (size_t)i * BLOCK, BLOCK * sizeof *cells, sizeof *cells, MPI_INFO_NULL,
                       MPI_COMM_WORLD, &arrays[i]);
        MPI_Win_lock_all(0, arrays[i]);
    }
    for (int step = 0; step < 4000; step++) {
        compute_us(100);
        MPI_Put(values, BLOCK, MPI_LONG, next_rank(), 0, BLOCK, MPI_LONG, arrays[step % ARRAYS]);
        for (int i = 0; i < ARRAYS; i++)
            if (!is_fixed || i == step % ARRAYS)
                MPI_Win_flush_all(arrays[i]);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int i = 0; i < ARRAYS; i++) {
        MPI_Win_unlock_all(arrays[i]);
        MPI_Win_free(&arrays[i]);
    }
}

OWN_FRAME static void tiny_operations(void)
{
    const int count = is_fixed ? CELLS : 1;
    MPI_Win_fence(0, window);
    for (int step = 0; step < 200; step++) {
        compute_us(2000);
        for (int cell = 0; cell < CELLS; cell += count)
            MPI_Accumulate(&values[cell], count, MPI_LONG, next_rank(), cell, count, MPI_LONG, MPI_SUM,
                           window);
        MPI_Win_fence(0, window);
    }
}

/* Pairs of ranks exchange data, and have their costly steps in turn. */
OWN_FRAME static void needless_fence(void)
{
    const int partner = rank ^ 1;
    MPI_Group world, pair;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &partner, &pair);
    if (!is_fixed)
        MPI_Win_fence(0, window);
    for (int step = 0; step < 40; step++) {
        if (is_fixed) {
            MPI_Win_post(pair, 0, window);
            MPI_Win_start(pair, 0, window);
        }
        MPI_Put(values, BLOCK, MPI_LONG, partner, 0, BLOCK, MPI_LONG, window);
        pause_us((step + rank / 2) % 2 ? 20000 : 5000);
        if (is_fixed) {
            MPI_Win_complete(window);
            MPI_Win_wait(window);
        } else {
            MPI_Win_fence(0, window);
        }
    }
    MPI_Group_free(&pair);
    MPI_Group_free(&world);
}

OWN_FRAME static void many_windows(void)
{
    enum { STEPS = 2000 };
    MPI_Win scratch = MPI_WIN_NULL;
    long *memory = NULL;
    for (int step = 0; step < STEPS; step++) {
        if (scratch == MPI_WIN_NULL)
            MPI_Win_allocate(sizeof values, sizeof *values, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &scratch);
        compute_us(200);
        MPI_Win_fence(0, scratch);
        MPI_Put(values, BLOCK, MPI_LONG, next_rank(), 0, BLOCK, MPI_LONG, scratch);
        MPI_Win_fence(0, scratch);
        checksum += memory[step % BLOCK];
        if (!is_fixed || step == STEPS - 1)
            MPI_Win_free(&scratch);
    }
}

#define FLAW(name)  \
    {               \
#name, name \
    }

static const struct flaw {
    const char *name;
    void (*run)(void);
} flaws[] = {FLAW(no_progress),     FLAW(hot_target),     FLAW(shared_counter),       FLAW(exclusive_read),
             FLAW(spin_lock),       FLAW(remote_spin),    FLAW(flush_each_operation), FLAW(empty_flushes),
             FLAW(tiny_operations), FLAW(needless_fence), FLAW(many_windows),         {0}};

int main(int argc, char **argv)
{
    const struct flaw *flaw = flaws;
    while (flaw->name && (argc < 2 || strcmp(flaw->name, argv[1]) != 0))
        flaw++;
    if (!flaw->name) {
        fputs("usage: one_sided FLAW [fixed]\n", stderr);
        return 2;
    }
    is_fixed = argc > 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Win_allocate(sizeof values, sizeof *values, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &window);
    MPI_Win_set_name(window, "cells");
    for (int cell = 0; cell < CELLS; cell++)
        cells[cell] = values[cell] = cell;
    MPI_Barrier(MPI_COMM_WORLD);
    flaw->run();
    MPI_Barrier(MPI_COMM_WORLD);
    for (int cell = 0; cell < CELLS; cell++)
        checksum += cells[cell];
    MPI_Allreduce(MPI_IN_PLACE, &checksum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("checksum %ld\n", checksum);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
