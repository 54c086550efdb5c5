/* One-sided patterns with fences and with post, start, complete and wait. */
#include "tests/unit/outcome.h"

static void fence_together(int ranks, int time)
{
    for (int rank = ranks - 1; rank >= 0; rank--) {
        on_rank(rank);
        CALL(Win_fence, time, time + 1);
    }
}

static const struct {
    const char *name, *pattern;
} window_calls[] = {{"MPI_Win_create", "wait_at_win_create"},
                    {"MPI_Win_allocate", "wait_at_win_create"},
                    {"MPI_Win_free", "wait_at_win_free"},
                    {"MPI_Win_fence", "wait_at_fence"}};

LOOP_TEST(window_collectives_wait_for_the_last, LENGTH_OF(window_calls))
{
    TRACE(3);
    const int enters[] = {10, 40, 25};
    for (int rank = 0; rank < 3; rank++) {
        on_rank(rank);
        write_call(&(struct call){.name = window_calls[iteration].name, enters[rank], 41 + rank});
    }
    EXPECT_WAITS({window_calls[iteration].pattern, {30, 0, 15}});
}

LOOP_TEST(a_window_collective_that_someone_left_early_did_not_synchronize, LENGTH_OF(window_calls))
{
    TRACE(3);
    const int enters[] = {10, 40, 25}, leaves[] = {45, 45, 40};
    for (int rank = 0; rank < 3; rank++) {
        on_rank(rank);
        write_call(&(struct call){.name = window_calls[iteration].name, enters[rank], leaves[rank]});
    }
    EXPECT_NO_WAITS();
    EXPECT_NUMBER("counts/clock_violations", 0);
}

TEST(early_fence_lasts_until_the_last_operation_aimed_here)
{
    TRACE(3);
    fence_together(3, 1);
    CALL(Win_fence, 10, 51);
    on_rank(1);
    CALL(Put, 20, 22, .peer = 0);
    CALL(Get, 28, 30, .peer = 0);
    CALL(Win_fence, 35, 51);
    on_rank(2);
    CALL(Accumulate, 12, 14, .peer = 1);
    CALL(Win_fence, 50, 51);
    EXPECT_WAITS({"wait_at_fence", {40, 15}}, {"early_fence", {20, 0}});
    EXPECT_TEXT("patterns/early_fence/parent", "wait_at_fence");
    EXPECT_NUMBER("counts/rma_operations", 3);
    EXPECT_NUMBER("counts/pairwise_syncs", 12);
    EXPECT_NUMBER("counts/unneeded_pairwise_syncs", 10);
}

TEST(an_operation_belongs_to_one_epoch_of_one_window)
{
    TRACE(2);
    const uint32_t other = define_window(0);
    fence_together(2, 1);
    CALL(Win_fence, 10, 31);
    CALL(Win_fence, 40, 61);
    on_rank(1);
    CALL(Put, 20, 25, .peer = 0, .window = other);
    CALL(Win_fence, 30, 31);
    CALL(Put, 44, 45, .peer = 0);
    CALL(Win_fence, 60, 61);
    ck_assert(try_analysis((struct analysis_options){0}));
    EXPECT_BY_RANK("patterns/wait_at_fence/by_rank", 20 + 20);
    EXPECT_BY_RANK("patterns/early_fence/by_rank", 5);
    EXPECT_NUMBER("counts/unneeded_pairwise_syncs", 5);
}

TEST(a_window_on_a_subcommunicator_has_its_own_ranks)
{
    TRACE(4);
    const uint32_t window = define_window(define_comm(GROUP(3, 1)));
    on_rank(3);
    CALL(Win_fence, 1, 2, .window = window);
    CALL(Win_fence, 10, 31, .window = window);
    on_rank(1);
    CALL(Win_fence, 1, 2, .window = window);
    CALL(Put, 14, 15, .peer = 0, .window = window);
    CALL(Put, 24, 25, .peer = 1, .window = window);
    CALL(Win_fence, 30, 31, .window = window);
    EXPECT_WAITS({"wait_at_fence", {0, 0, 0, 20}}, {"early_fence", {0, 0, 0, 5}});
    EXPECT_NUMBER("counts/pairwise_syncs", 4);
    EXPECT_NUMBER("counts/unneeded_pairwise_syncs", 3);
}

/* The target's side of an epoch, with a Win_wait that comes too late to wait. */
static void expose(int target, uint32_t origins, int post, int wait)
{
    on_rank(target);
    CALL(Win_post, post, post + 1, .group = origins);
    CALL(Win_wait, wait, wait + 1);
}

TEST(late_post_in_start_lasts_until_the_last_target_posts)
{
    TRACE(3);
    CALL(Win_start, 10, 41, .group = GROUP(1, 2));
    CALL(Put, 42, 43, .peer = 1);
    CALL(Win_complete, 44, 45);
    expose(1, GROUP(0), 20, 60);
    expose(2, GROUP(0), 40, 60);
    EXPECT_WAITS({"late_post", {30}});
    EXPECT_JSON("patterns/late_post/sites/0/path", "['MPI_Win_start']");
    EXPECT_BY_RANK("patterns/late_post/by_late_rank", 0, 0, 30);
    EXPECT_NUMBER("counts/pairwise_syncs", 4);
    EXPECT_NUMBER("counts/unneeded_pairwise_syncs", 2);
}

TEST(late_post_moves_to_complete_when_start_does_not_block)
{
    TRACE(2);
    CALL(Win_start, 10, 11, .group = GROUP(1));
    CALL(Put, 12, 13, .peer = 1);
    CALL(Win_complete, 15, 42);
    expose(1, GROUP(0), 40, 60);
    EXPECT_WAITS({"late_post", {25}});
    EXPECT_JSON("patterns/late_post/sites/0/path", "['MPI_Win_complete']");
}

TEST(a_post_between_the_origins_calls_costs_nothing)
{
    TRACE(2);
    CALL(Win_start, 10, 11, .group = GROUP(1));
    CALL(Put, 12, 13, .peer = 1);
    CALL(Win_complete, 50, 55);
    expose(1, GROUP(0), 40, 60);
    EXPECT_NO_WAITS();
    EXPECT_NUMBER("counts/unneeded_pairwise_syncs", 0);
}

static const char *const operations[] = {"MPI_Put", "MPI_Get", "MPI_Accumulate", "MPI_Get_accumulate"};

LOOP_TEST(early_transfer_waits_for_its_own_target, LENGTH_OF(operations))
{
    TRACE(3);
    CALL(Win_start, 10, 11, .group = GROUP(1, 2));
    write_call(&(struct call){.name = operations[iteration], 12, 35, .peer = 1});
    CALL(Win_complete, 36, 37);
    expose(1, GROUP(0), 20, 60);
    expose(2, GROUP(0), 30, 60);
    EXPECT_WAITS({"early_transfer", {8}});
}

TEST(late_complete_is_the_wait_after_the_last_operation)
{
    TRACE(2);
    CALL(Win_post, 1, 2, .group = GROUP(1));
    CALL(Win_wait, 20, 62);
    on_rank(1);
    CALL(Win_start, 5, 6, .group = GROUP(0));
    CALL(Put, 28, 30, .peer = 0);
    CALL(Win_complete, 60, 61);
    EXPECT_WAITS({"early_wait", {40}}, {"late_complete", {30}});
    EXPECT_TEXT("patterns/late_complete/parent", "early_wait");
}

LOOP_TEST(late_complete_is_all_of_it_without_an_operation_during_the_wait, 2)
{
    TRACE(2);
    CALL(Win_post, 1, 2, .group = GROUP(1));
    CALL(Win_wait, 20, 62);
    on_rank(1);
    CALL(Win_start, 5, 6, .group = GROUP(0));
    if (iteration)
        CALL(Put, 8, 10, .peer = 0);
    CALL(Win_complete, 60, 61);
    EXPECT_WAITS({"early_wait", {40}}, {"late_complete", {40}});
    EXPECT_NUMBER("counts/unneeded_pairwise_syncs", iteration ? 0 : 2);
}

TEST(early_wait_takes_the_last_operation_and_the_last_complete_of_any_origin)
{
    TRACE(3);
    CALL(Win_post, 1, 2, .group = GROUP(1, 2));
    CALL(Win_wait, 10, 62);
    for (int rank = 1; rank < 3; rank++) {
        on_rank(rank);
        CALL(Win_start, 5, 6, .group = GROUP(0));
        CALL(Put, 8, rank == 1 ? 45 : 20, .peer = 0);
        CALL(Win_complete, 40 + 10 * rank, 61);
    }
    EXPECT_WAITS({"early_wait", {50}}, {"late_complete", {15}});
    EXPECT_BY_RANK("patterns/early_wait/by_late_rank", 0, 0, 50);
}

TEST(win_test_closes_an_epoch_without_waiting)
{
    TRACE(2);
    CALL(Win_post, 1, 2, .group = GROUP(1));
    CALL(Win_test, 10, 25);
    CALL(Win_post, 30, 31, .group = GROUP(1));
    CALL(Win_wait, 32, 51);
    on_rank(1);
    CALL(Win_start, 5, 6, .group = GROUP(0));
    CALL(Win_complete, 20, 21);
    CALL(Win_start, 22, 31, .group = GROUP(0));
    CALL(Put, 40, 50, .peer = 0);
    CALL(Win_complete, 50, 51);
    EXPECT_WAITS({"early_wait", {18}}, {"late_post", {0, 8}});
}

TEST(epochs_pair_per_origin_and_target)
{
    TRACE(3);
    expose(0, GROUP(1), 1, 10);
    expose(0, GROUP(2), 30, 40);
    on_rank(1);
    CALL(Win_start, 3, 4, .group = GROUP(0));
    CALL(Win_complete, 5, 6);
    on_rank(2);
    CALL(Win_start, 3, 31, .group = GROUP(0));
    CALL(Win_complete, 32, 33);
    EXPECT_WAITS({"late_post", {0, 0, 27}});
}

TEST(a_rank_in_its_own_group_is_no_pairwise_sync)
{
    TRACE(2);
    const uint32_t both = GROUP(0, 1);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        CALL(Win_post, 1, 2, .group = both);
        CALL(Win_start, 3, 4, .group = both);
        CALL(Put, 5, 6, .peer = 0);
        CALL(Win_complete, 7, 8);
        CALL(Win_wait, 9, 10);
    }
    EXPECT_NO_WAITS();
    EXPECT_NUMBER("counts/pairwise_syncs", 4);
    EXPECT_NUMBER("counts/unneeded_pairwise_syncs", 2);
}
