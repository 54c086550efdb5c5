/* One-sided patterns with locks. Rank 0 is the target unless a test says otherwise. */
#include "tests/unit/outcome.h"

/* A target that sits in MPI never keeps anyone waiting for progress. */
static void stay_in_mpi(int rank)
{
    on_rank(rank);
    CALL(Buffer_detach, 0, 100);
}

/* Holds the lock from 1, and unlocks from 40 to 41. */
static void hold(int rank, struct call lock)
{
    on_rank(rank);
    CALL(Win_lock, 1, 2, .peer = lock.peer, .window = lock.window, .shared = lock.shared);
    CALL(Win_unlock, 40, 41, .peer = lock.peer, .window = lock.window);
}

LOOP_TEST(locks_contend_unless_both_are_shared, 4)
{
    TRACE(3);
    stay_in_mpi(0);
    hold(1, (struct call){.shared = iteration & 1});
    on_rank(2);
    CALL(Win_lock, 15, 42, .shared = iteration & 2);
    CALL(Win_unlock, 50, 51);
    const int wait = iteration == 3 ? 0 : 26;
    EXPECT_WAITS({"lock_contention", {0, 0, wait}});
    EXPECT_BY_RANK("patterns/lock_contention/by_late_rank", 0, wait, 0);
}

TEST(the_lock_may_be_granted_before_the_holder_leaves_its_unlock)
{
    TRACE(3);
    stay_in_mpi(0);
    on_rank(1);
    CALL(Win_lock, 1, 2);
    CALL(Win_unlock, 40, 48);
    on_rank(2);
    CALL(Win_lock, 15, 42);
    CALL(Win_unlock, 50, 51);
    EXPECT_WAITS({"lock_contention", {0, 0, 25}});
}

static const char *const flushes[] = {"MPI_Win_flush", "MPI_Win_flush_local", "MPI_Win_flush_all",
                                      "MPI_Win_flush_local_all", "MPI_Wait"};

LOOP_TEST(a_lazy_lock_blocks_in_the_call_that_completes_an_operation, LENGTH_OF(flushes))
{
    TRACE(3);
    stay_in_mpi(0);
    hold(1, (struct call){0});
    on_rank(2);
    CALL(Win_lock, 10, 11);
    const uint64_t put = CALL(Rput, 12, 13);
    write_call(&(struct call){.name = flushes[iteration], 15, 42, .requests = {put}});
    CALL(Win_unlock, 50, 51);
    EXPECT_WAITS({"lock_contention", {0, 0, 26}});
    EXPECT_TEXT("patterns/lock_contention/sites/0/path/0", flushes[iteration]);
}

static const char *const blocking[] = {"MPI_Put", "MPI_Get", "MPI_Fetch_and_op", "MPI_Compare_and_swap",
                                       "MPI_Win_unlock"};

LOOP_TEST(a_lazy_lock_blocks_in_an_operation_or_the_unlock, LENGTH_OF(blocking))
{
    TRACE(3);
    stay_in_mpi(0);
    hold(1, (struct call){0});
    on_rank(2);
    CALL(Win_lock, 10, 11);
    if (write_call(&(struct call){.name = blocking[iteration], 15, 42}))
        CALL(Win_unlock, 50, 51);
    EXPECT_WAITS({"lock_contention", {0, 0, 26}});
}

LOOP_TEST(a_lazy_lock_may_be_granted_before_the_holder_leaves_its_unlock, 2)
{
    TRACE(3);
    stay_in_mpi(0);
    hold(1, (struct call){0});
    on_rank(2);
    CALL(Win_lock, 10, 11);
    CALL(Put, 15, 41 + iteration);
    CALL(Win_unlock, 50, 51);
    EXPECT_WAITS({"lock_contention", {0, 0, 25 + iteration}});
}

/* The holder's unlock contains the Leave of its rival's, so each waits for the other. */
TEST(a_rival_may_finish_its_epoch_while_the_holder_is_still_in_its_unlock)
{
    TRACE(3);
    stay_in_mpi(0);
    on_rank(1);
    CALL(Win_lock, 1, 2);
    CALL(Win_unlock, 40, 60);
    on_rank(2);
    CALL(Win_lock, 10, 11);
    CALL(Put, 12, 13);
    CALL(Win_unlock, 15, 42);
    EXPECT_WAITS({"lock_contention", {0, 2, 25}});
    EXPECT_BY_RANK("patterns/lock_contention/by_late_rank", 0, 25, 2);
    EXPECT_NUMBER("counts/clock_violations", 0);
}

TEST(a_holder_does_not_wait_for_the_unlock_in_which_a_later_rival_blocks)
{
    TRACE(3);
    stay_in_mpi(0);
    on_rank(1);
    CALL(Win_lock, 1, 2);
    CALL(Get, 3, 35);
    CALL(Win_unlock, 40, 41);
    on_rank(2);
    CALL(Win_lock, 10, 11);
    CALL(Put, 12, 13);
    CALL(Win_unlock, 30, 42);
    EXPECT_WAITS({"lock_contention", {0, 0, 11}});
}

LOOP_TEST(another_target_or_window_is_no_rival, 2)
{
    TRACE(4);
    stay_in_mpi(0);
    stay_in_mpi(3);
    hold(1, iteration ? (struct call){.peer = 3} : (struct call){.window = define_window(0)});
    on_rank(2);
    CALL(Win_lock, 15, 42);
    CALL(Win_unlock, 50, 51);
    EXPECT_NO_WAITS();
}

TEST(each_rank_in_a_queue_waits_for_the_one_before_it)
{
    TRACE(4);
    stay_in_mpi(0);
    hold(1, (struct call){0});
    on_rank(2);
    CALL(Win_lock, 15, 42);
    CALL(Win_unlock, 60, 61);
    on_rank(3);
    CALL(Win_lock, 20, 62);
    CALL(Win_unlock, 70, 71);
    EXPECT_WAITS({"lock_contention", {0, 0, 26, 41}});
    EXPECT_BY_RANK("patterns/lock_contention/by_late_rank", 0, 26, 41, 0);
}

LOOP_TEST(lock_all_is_a_rival_only_where_it_accesses, 2)
{
    TRACE(4);
    stay_in_mpi(0);
    stay_in_mpi(3);
    on_rank(1);
    CALL(Win_lock_all, 1, 2);
    CALL(Put, 3, 4, .peer = iteration ? 0 : 3);
    CALL(Win_unlock_all, 40, 41);
    on_rank(2);
    CALL(Win_lock, 15, 42);
    CALL(Win_unlock, 50, 51);
    EXPECT_WAITS({"lock_contention", {0, 0, iteration ? 26 : 0}});
}

TEST(a_call_for_several_targets_books_its_longest_wait_once)
{
    TRACE(5);
    stay_in_mpi(0);
    stay_in_mpi(4);
    hold(1, (struct call){0});
    on_rank(2);
    CALL(Win_lock, 1, 2, .peer = 4);
    CALL(Win_unlock, 30, 31, .peer = 4);
    on_rank(3);
    CALL(Win_lock_all, 15, 42);
    CALL(Put, 43, 44, .peer = 0);
    CALL(Put, 45, 46, .peer = 4);
    CALL(Win_unlock_all, 50, 51);
    EXPECT_WAITS({"lock_contention", {0, 0, 0, 26}});
    EXPECT_NUMBER("patterns/lock_contention/instances", 1);
}

TEST(a_lock_on_a_subcommunicator_finds_its_target)
{
    TRACE(4);
    const uint32_t window = define_window(define_comm(GROUP(3, 2, 1)));
    stay_in_mpi(3);
    CALL(Win_sync, 100, 101);
    on_rank(0);
    CALL(Buffer_detach, 30, 31);
    hold(1, (struct call){.window = window});
    on_rank(2);
    CALL(Win_lock, 15, 42, .window = window);
    CALL(Win_unlock, 50, 51, .window = window);
    EXPECT_WAITS({"lock_contention", {0, 0, 26}});
}
