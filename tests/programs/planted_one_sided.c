/* One known delay for each one-sided pattern. test_planted_waits.py has the expectations. */
#include "tests/programs/planted.h"

enum { LARGE = 1 << 16 }; /* ints; too many for a library to buffer while it waits for the target */

static MPI_Win window, fenced, upper_window;
static int data[LARGE], result, *memory;

static MPI_Group only(int member)
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    MPI_Group_free(&world);
    return group;
}

static void allocate(MPI_Comm comm, MPI_Win *made)
{
    MPI_Win_allocate(sizeof data, sizeof *data, MPI_INFO_NULL, comm, &memory, made);
}

static void put_to(int target, int count, MPI_Win into)
{
    MPI_Put(data, count, MPI_INT, target, 0, count, MPI_INT, into);
}

static void create_window(void)
{
    delay_on(1);
    allocate(MPI_COMM_WORLD, &fenced);
}

static void late_put_before_fence(void)
{
    MPI_Win_fence(0, fenced);
    delay_on(2);
    if (rank == 2)
        put_to(0, 1, fenced);
    MPI_Win_fence(0, fenced);
}

static void free_window(void)
{
    delay_on(3);
    MPI_Win_free(&fenced);
}

enum lateness { IN_POST, IN_PUT, IN_COMPLETE };

/* Rank 1 puts `count` ints to rank 3. */
static void one_epoch(enum lateness lateness, int count)
{
    MPI_Group partner = only(rank == 1 ? 3 : 1);
    if (rank == 3) {
        sleep_ms(lateness == IN_POST ? DELAY_MS : 0);
        MPI_Win_post(partner, 0, window);
        MPI_Win_wait(window);
    } else if (rank == 1) {
        MPI_Win_start(partner, 0, window);
        sleep_ms(lateness == IN_PUT ? DELAY_MS : 0);
        put_to(3, count, window);
        sleep_ms(lateness == IN_COMPLETE ? DELAY_MS : 0);
        MPI_Win_complete(window);
    }
    MPI_Group_free(&partner);
}

static void post_late(void)
{
    one_epoch(IN_POST, 1);
}

static void post_late_for_large_put(void)
{
    one_epoch(IN_POST, LARGE);
}

static void put_late(void)
{
    one_epoch(IN_PUT, 1);
}

static void complete_late(void)
{
    one_epoch(IN_COMPLETE, 1);
}

/* The flush makes a lazy library take the lock before the rival is told to try. */
static void hold_lock(int target, MPI_Win held, int rival)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, held);
    MPI_Get(&result, 1, MPI_INT, target, 0, 1, MPI_INT, held);
    MPI_Win_flush(target, held);
    MPI_Send(NULL, 0, MPI_INT, rival, 0, MPI_COMM_WORLD);
    sleep_ms(DELAY_MS);
    MPI_Win_unlock(target, held);
}

static void await_holder(void)
{
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void exclusive_locks(void)
{
    if (rank == 1)
        hold_lock(0, window, 2);
    if (rank == 2) {
        await_holder();
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        put_to(0, 1, window);
        MPI_Win_unlock(0, window);
    }
}

/* On the window of ranks 1 to 3, whose first member is the target. */
static void lock_all_against_exclusive(void)
{
    if (rank == 2)
        hold_lock(0, upper_window, 3);
    if (rank == 3) {
        await_holder();
        MPI_Win_lock_all(0, upper_window);
        MPI_Fetch_and_op(data, &result, MPI_INT, 0, 0, MPI_SUM, upper_window);
        MPI_Win_flush(0, upper_window);
        MPI_Win_unlock_all(upper_window);
    }
}

static void shared_locks(void)
{
    if (rank != 1 && rank != 2)
        return;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    MPI_Get(&result, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
    delay_on(1);
    MPI_Win_unlock(0, window);
}

static void busy_target(void)
{
    delay_on(0);
    if (rank == 3) {
        sleep_ms(DELAY_MS / 4); /* until the target has surely left the barrier */
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
        MPI_Get(&result, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        MPI_Win_unlock(0, window);
    }
    if (rank == 0)
        sleep_ms(DELAY_MS / 4);
}

/* Rank 0 calls MPI only between its sleeps, until rank 3 is done. */
static void large_get_in_rounds(void)
{
    if (rank == 0) {
        for (int done = 0; !done; MPI_Iprobe(3, 0, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE))
            sleep_ms(DELAY_MS / 4);
        await_holder();
    }
    if (rank == 3) {
        sleep_ms(DELAY_MS / 8);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
        MPI_Get(data, LARGE, MPI_INT, 0, 0, LARGE, MPI_INT, window);
        MPI_Win_unlock(0, window);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

/* Ranks 0, 1 and 2 come back to MPI one after another. */
static void busy_targets(void)
{
    int results[3];
    if (rank == 3)
        MPI_Win_lock_all(0, window);
    MPI_Barrier(MPI_COMM_WORLD);
    sleep_ms(DELAY_MS / 4 + (rank == 3 ? 0 : DELAY_MS >> (2 - rank)));
    if (rank != 3)
        return;
    for (int target = 0; target < 3; target++)
        MPI_Get(&results[target], 1, MPI_INT, target, 0, 1, MPI_INT, window);
    MPI_Win_flush_all(window);
    MPI_Win_unlock_all(window);
}

int main(int argc, char **argv)
{
    static void (*const scenarios[])(void) = {create_window,
                                              late_put_before_fence,
                                              free_window,
                                              post_late,
                                              post_late_for_large_put,
                                              put_late,
                                              complete_late,
                                              exclusive_locks,
                                              lock_all_against_exclusive,
                                              shared_locks,
                                              busy_target,
                                              large_get_in_rounds,
                                              busy_targets};
    MPI_Comm upper;
    MPI_Init(&argc, &argv);
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() ? 0 : MPI_UNDEFINED, 0, &upper);
    allocate(MPI_COMM_WORLD, &window);
    if (upper != MPI_COMM_NULL)
        allocate(upper, &upper_window);
    run_scenarios(scenarios, sizeof scenarios / sizeof *scenarios);
    if (upper != MPI_COMM_NULL)
        MPI_Win_free(&upper_window);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
