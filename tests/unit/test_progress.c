/* Waiting for progress, and the evidence for it. Rank 0 is the target unless a test says otherwise. */
#include "tests/unit/outcome.h"

static void poll_at(int rank, int64_t time)
{
    on_rank(rank);
    CALL(Iprobe, time, time + 1);
}

static void get_and_flush(int64_t enter, int64_t leave)
{
    const uint64_t get = CALL(Get, enter, enter);
    CALL(Win_flush, enter, leave, .requests = {get});
}

TEST(an_origin_waits_until_its_target_calls_mpi)
{
    TRACE(2);
    poll_at(0, 40);
    on_rank(1);
    CALL(Win_lock, 5, 6);
    const uint64_t put = CALL(Put, 7, 8);
    CALL(Win_unlock, 10, 42, .requests = {put});
    EXPECT_WAITS({"wait_for_progress", {0, 30}});
    EXPECT_BY_RANK("patterns/wait_for_progress/by_late_rank", 30, 0);
}

TEST(a_transfer_in_rounds_waits_in_every_gap_and_only_those_are_its_cause)
{
    TRACE(2);
    CALL(Buffer_detach, 9, 12);
    CALL(Buffer_attach, 20, 30);
    poll_at(0, 50);
    on_rank(1);
    CALL(Win_lock, 5, 6);
    get_and_flush(10, 52);
    CALL(Win_unlock, 60, 60);
    EXPECT_WAITS({"wait_for_progress", {0, 28}});
    EXPECT_NUMBER("patterns/wait_for_progress/instances", 1);
    EXPECT_MS("causes/0/flaws/no_progress", 20);
    EXPECT_TEXT("causes/0/after", "MPI_Buffer_attach");
    EXPECT_ABSENT("causes/mpi");
    EXPECT_MS("seconds/replayed_wall", number("seconds/wall") * 1000);
}

TEST(a_call_that_returns_without_its_target_needed_no_progress)
{
    TRACE(2);
    poll_at(0, 40);
    on_rank(1);
    CALL(Win_lock, 5, 6);
    CALL(Win_unlock, 10, 40);
    EXPECT_NO_WAITS();
}

TEST(a_call_that_ends_long_after_its_target_called_mpi_did_not_wait_for_that)
{
    TRACE(2);
    poll_at(0, 20);
    on_rank(1);
    CALL(Win_lock, 5, 6);
    get_and_flush(10, 35);
    CALL(Win_unlock, 60, 60);
    EXPECT_NO_WAITS();
}

TEST(one_that_does_so_among_calls_that_clearly_waited_lost_its_core)
{
    TRACE(2);
    poll_at(0, 20);
    poll_at(0, 50);
    on_rank(1);
    CALL(Win_lock, 5, 6);
    get_and_flush(10, 35);
    get_and_flush(40, 51);
    CALL(Win_unlock, 60, 60);
    EXPECT_WAITS({"wait_for_progress", {0, 20}});
}

/* Only a call of the same kind, at the same distance, shows that no progress is needed. */
LOOP_TEST(calls_that_end_without_their_target_clear_the_others, 3)
{
    TRACE(3);
    set_host("near");
    poll_at(0, 50);
    on_rank(2);
    set_host(iteration == 1 ? "far" : "near");
    CALL(Win_lock, 5, 6);
    const uint64_t operation = iteration == 2 ? CALL(Put, 10, 10) : CALL(Get, 10, 10);
    CALL(Win_flush, 10, 11, .requests = {operation});
    CALL(Win_unlock, 60, 60);
    on_rank(1);
    set_host("near");
    CALL(Win_lock, 5, 6);
    get_and_flush(40, 51);
    CALL(Win_unlock, 60, 60);
    EXPECT_WAITS({"wait_for_progress", {0, iteration ? 10 : 0}});
}

TEST(an_operation_that_the_target_served_before_its_flush_clears_nothing)
{
    TRACE(2);
    poll_at(0, 12);
    poll_at(0, 50);
    on_rank(1);
    CALL(Win_lock, 5, 6);
    const uint64_t get = CALL(Get, 10, 10);
    CALL(Win_flush, 20, 21, .requests = {get});
    get_and_flush(40, 51);
    CALL(Win_unlock, 60, 60);
    EXPECT_WAITS({"wait_for_progress", {0, 10}});
}

LOOP_TEST(a_put_that_takes_no_longer_than_a_copy_is_one, 2)
{
    TRACE(2);
    CALL(Buffer_detach, 30, 50);
    on_rank(1);
    CALL(Win_lock, 5, 6);
    CALL(Put, 10, 40, .bytes = iteration ? 64 << 20 : 64 << 10);
    CALL(Win_unlock, 40, 41);
    EXPECT_WAITS({"wait_for_progress", {0, iteration ? 0 : 20}});
}

TEST(unless_it_ends_as_soon_as_its_target_calls_mpi)
{
    TRACE(2);
    CALL(Buffer_detach, 210, 250);
    on_rank(1);
    CALL(Win_lock, 5, 6);
    CALL(Put, 10, 211, .bytes = 64 << 20);
    CALL(Win_unlock, 211, 212);
    EXPECT_WAITS({"wait_for_progress", {0, 200}});
}

TEST(a_target_with_any_thread_inside_mpi_makes_progress)
{
    TRACE(2);
    poll_at(0, 40);
    on_thread(0, 1);
    CALL(Buffer_detach, 0, 100);
    on_rank(1);
    CALL(Win_lock, 5, 6);
    CALL(Win_unlock, 10, 42);
    EXPECT_NO_WAITS();
}

TEST(progress_gets_what_contention_leaves)
{
    TRACE(3);
    poll_at(0, 55);
    on_rank(1);
    CALL(Win_lock, 1, 1);
    CALL(Win_unlock, 40, 41);
    on_rank(2);
    CALL(Win_lock, 15, 57);
    CALL(Win_unlock, 58, 59);
    EXPECT_WAITS({"lock_contention", {0, 0, 26}}, {"wait_for_progress", {0, 0, 14}});
}

/* With nothing to complete, a library may still consult every member. */
LOOP_TEST(flush_all_waits_for_its_slowest_target, 2)
{
    TRACE(4);
    for (int rank = 0; rank < 3; rank++)
        poll_at(rank, 20 + 10 * rank);
    on_rank(3);
    CALL(Win_lock_all, 1, 2);
    const uint64_t first = iteration ? 0 : CALL(Put, 3, 4, .peer = 0);
    const uint64_t second = iteration ? 0 : CALL(Put, 5, 6, .peer = 1);
    CALL(Win_flush_all, 10, iteration ? 41 : 32, .requests = {first, second});
    CALL(Win_unlock_all, 50, 51);
    EXPECT_WAITS({"wait_for_progress", {0, 0, 0, iteration ? 30 : 20}});
    EXPECT_BY_RANK("patterns/wait_for_progress/by_late_rank", 0, iteration ? 0 : 20, iteration ? 30 : 0, 0);
}

/* Rank 1 completes from 10 until `done`. Rank 0 posts at `post`, and next calls MPI at 40. */
static void access_rank_0(int64_t post, int64_t done)
{
    TRACE(2);
    CALL(Win_post, post, post + 1, .group = GROUP(1));
    CALL(Win_wait, 40, 42);
    on_rank(1);
    CALL(Win_start, 5, 6, .group = GROUP(0));
    CALL(Put, 7, 8);
    CALL(Win_complete, 10, done);
}

TEST(win_complete_waits_for_progress_from_the_post_on)
{
    access_rank_0(20, 41);
    EXPECT_WAITS({"late_post", {0, 10}}, {"wait_for_progress", {0, 19}});
}

TEST(win_complete_that_needs_only_the_post_waits_for_no_progress)
{
    access_rank_0(20, 21);
    EXPECT_WAITS({"late_post", {0, 10}});
}
