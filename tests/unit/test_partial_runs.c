/* Recordings with pauses and windows, and reports on a part of a trace. All of them are complete. */
#include "tests/unit/outcome.h"

#define EXPECT_LEFT_OUT() ck_assert_double_ge(number("counts/left_out"), 1)

static void pause_between(int start, int end)
{
    pause_at(start);
    resume_at(end);
}

TEST(a_send_in_a_pause_does_not_shift_later_matches)
{
    TRACE(2);
    CALL(Recv, 10, 21, .peer = 1, .tag = 3);
    CALL(Recv, 50, 58, .peer = 1, .tag = 3);
    on_rank(1);
    pause_between(5, 30);
    NOTE(SKIPPED_SENDS, 30, 1, .peer = 0, .tag = 3);
    CALL(Send, 57, 58, .peer = 0, .tag = 3);
    EXPECT_WAITS({"late_sender", {7}});
    EXPECT_NUMBER("counts/messages", 1);
    EXPECT_NUMBER("counts/left_out", 1);
}

TEST(receives_in_a_pause_do_not_shift_later_matches)
{
    TRACE(2);
    pause_between(5, 30);
    NOTE(SKIPPED_RECEIVES, 30, 2, .peer = 1);
    CALL(Recv, 50, 58, .peer = 1);
    on_rank(1);
    CALL(Send, 10, 11, .peer = 0);
    CALL(Send, 20, 21, .peer = 0);
    CALL(Send, 57, 58, .peer = 0);
    EXPECT_WAITS({"late_sender", {7}});
    EXPECT_NUMBER("counts/left_out", 2);
}

TEST(long_pauses_of_unequal_length_keep_their_count)
{
    TRACE(2);
    pause_between(1, 30);
    NOTE(SKIPPED_RECEIVES, 30, 5000000000, .peer = 1);
    CALL(Recv, 31, 32, .peer = 1);
    CALL(Recv, 50, 58, .peer = 1);
    on_rank(1);
    pause_between(1, 40);
    NOTE(SKIPPED_SENDS, 40, 5000000001, .peer = 0);
    CALL(Send, 57, 58, .peer = 0);
    EXPECT_WAITS({"late_sender", {7}});
    EXPECT_NUMBER("counts/messages", 1);
}

TEST(a_receive_that_completes_in_a_pause_keeps_its_place)
{
    TRACE(2);
    const uint64_t request = CALL(Irecv, 1, 2, .peer = 1);
    pause_between(5, 30);
    NOTE(UNSEEN_RECEIVE, 30, request, .peer = 1);
    CALL(Recv, 50, 58, .peer = 1);
    on_rank(1);
    CALL(Send, 10, 11, .peer = 0);
    CALL(Send, 57, 58, .peer = 0);
    EXPECT_WAITS({"late_sender", {7}});
}

TEST(a_receive_posted_in_a_pause_is_waited_for_after_it)
{
    TRACE(2);
    pause_between(5, 30);
    const uint64_t request = open_receive(30, 1, 0);
    CALL(Wait, 50, 58, .requests = {request});
    on_rank(1);
    CALL(Send, 57, 58, .peer = 0);
    EXPECT_WAITS({"late_sender", {7}});
}

LOOP_TEST(a_collective_that_a_member_skipped_is_left_out, 2)
{
    TRACE(3);
    const uint32_t window = iteration ? define_window(0) : 0;
    for (int rank = 0; rank < 3; rank++) {
        on_rank(rank);
        struct call call = {
            .name = iteration ? "MPI_Win_fence" : "MPI_Barrier", 10 + rank, 20, .window = window};
        if (rank == 2) {
            pause_between(5, 30);
            NOTE(SKIPPED_COLLECTIVES, 30, 1, .window = window);
        } else {
            write_call(&call);
        }
        call.enter = 50 + 3 * rank, call.leave = 60;
        write_call(&call);
    }
    EXPECT_WAITS({iteration ? "wait_at_fence" : "wait_at_barrier", {6, 3, 0}});
    EXPECT_LEFT_OUT();
}

TEST(a_skipped_neighborhood_collective_is_left_out)
{
    TRACE(2);
    const uint32_t first = GROUP(0), second = GROUP(1);
    CALL(Neighbor_alltoall, 10, 20, .group = second, .destinations = second);
    CALL(Neighbor_alltoall, 50, 60, .group = second, .destinations = second);
    on_rank(1);
    pause_between(5, 30);
    NOTE(SKIPPED_NEIGHBOR_COLLECTIVES, 30, 1, .group = first, .destinations = first);
    CALL(Neighbor_alltoall, 57, 60, .group = first, .destinations = first);
    EXPECT_WAITS({"wait_at_neighbor_collective", {7}});
}

LOOP_TEST(an_epoch_with_one_side_in_a_pause_is_left_out, 2)
{
    TRACE(2);
    if (iteration) {
        pause_between(5, 30);
        NOTE(SKIPPED_STARTS, 30, 1, .peer = 1);
    } else {
        CALL(Win_start, 10, 20, .group = GROUP(1));
        CALL(Win_complete, 21, 22);
    }
    CALL(Win_start, 50, 58, .group = GROUP(1));
    CALL(Win_complete, 59, 60);
    on_rank(1);
    if (iteration) {
        CALL(Win_post, 10, 11, .group = GROUP(0));
        CALL(Win_wait, 12, 25);
    } else {
        pause_between(5, 30);
        NOTE(SKIPPED_POSTS, 30, 1, .peer = 0);
    }
    CALL(Win_post, 57, 58, .group = GROUP(0));
    CALL(Win_wait, 70, 71);
    EXPECT_WAITS({"late_post", {7}});
    EXPECT_LEFT_OUT();
}

TEST(a_paused_target_is_not_taken_to_be_outside_mpi)
{
    TRACE(2);
    pause_between(5, 39);
    CALL(Iprobe, 40, 41);
    on_rank(1);
    CALL(Win_lock, 8, 9);
    CALL(Win_unlock, 10, 42);
    EXPECT_NO_WAITS();
}

LOOP_TEST(what_crosses_the_end_of_a_recording_is_left_out, 2)
{
    TRACE(2);
    const char *reason = iteration ? "size_limit" : "window";
    CALL(Recv, 10, 18, .peer = 1);
    CALL(Send, 20, 21, .peer = 1);
    CALL(Recv, 22, 40, .peer = 1);
    CALL(Barrier, 41, 50);
    pause_at(51);
    stop_at(51, reason);
    on_rank(1);
    CALL(Send, 17, 18, .peer = 0);
    pause_at(19);
    stop_at(19, reason);
    EXPECT_WAITS({"late_sender", {7}});
    EXPECT_NUMBER("counts/left_out", 3);
}

TEST(the_report_says_which_slice_was_recorded)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        pause_between(0, 1000);
        NOTE(SKIPPED_COLLECTIVES, 1000, 40);
        CALL(Barrier, 1100 + 100 * rank, 1300);
        pause_at(1500);
        stop_at(1500, "window");
    }
    EXPECT_WAITS({"wait_at_barrier", {100}});
    EXPECT_MS("run/recorded/start", 1000);
    EXPECT_MS("run/recorded/length", 500);
    EXPECT_MS("seconds/wall", 500);
}

TEST(a_pause_is_neither_computing_nor_waiting)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        CALL(Barrier, rank ? 0 : 99, 100);
        pause_between(100, 900);
        CALL(Barrier, rank ? 900 : 999, 1000);
        CALL(Finalize, 1000, 1001);
    }
    EXPECT_WAITS({"wait_at_barrier", {0, 198}});
    EXPECT_MS("seconds/wall", 1000);
    EXPECT_MS("seconds/total", 400);
    EXPECT_MS("seconds/unrecorded", 1600);
    EXPECT_NUMBER("run/coverage", 0.2);
    EXPECT_NUMBER("efficiency/parallel", 198.0 / 400);
    EXPECT_NUMBER("efficiency/load_balance", 0.5);
    EXPECT_ABSENT("profile/(not recorded)");
}

TEST(a_rank_that_pauses_alone_does_not_look_idle)
{
    TRACE(2);
    pause_between(100, 900);
    CALL(Finalize, 1000, 1001);
    on_rank(1);
    CALL(Finalize, 1000, 1001);
    EXPECT_NO_WAITS();
    EXPECT_BY_RANK("unrecorded_by_rank", 800, 0);
    EXPECT_NUMBER("efficiency/parallel", 1);
    EXPECT_NUMBER("efficiency/load_balance", 1);
}

TEST(a_recording_that_never_resumes_gives_its_share_of_the_run)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        set_property(PROPERTY_RUN_LENGTH, "1000000000");
        CALL(Barrier, 10, 100);
        if (rank)
            CALL(Iprobe, 190, 200);
        pause_at(100 + 100 * rank);
        stop_at(100 + 100 * rank, "finalized");
    }
    EXPECT_NO_WAITS();
    EXPECT_MS("seconds/total", 300);
    EXPECT_MS("run/length", 1000);
    EXPECT_NUMBER("run/coverage", 0.15);
}

/* Rank 2 is late to a barrier at 100, 200 and 300, by ever more. */
static void three_barriers(void)
{
    TRACE(3);
    for (int rank = 0; rank < 3; rank++) {
        on_rank(rank);
        for (int round = 1; round <= 3; round++) {
            const int enter = 100 * round + (rank == 2 ? 10 * round : rank);
            region("work", 100 * round - 50, enter);
            CALL(Barrier, enter, 100 * round + 40);
        }
    }
}

TEST(ranks_restricts_whose_waiting_is_reported_but_not_who_caused_it)
{
    three_barriers();
    ANALYZE_WITH(.ranks = "1");
    EXPECT_WAITS({"wait_at_barrier", {0, 57, 0}});
    EXPECT_BY_RANK("causes/work/by_rank", 0, 0, 57);
    EXPECT_MS("seconds/total", 350);
    EXPECT_TEXT("selection/ranks", "1");
    ANALYZE_WITH(.ranks = "0-1,2");
    EXPECT_WAITS({"wait_at_barrier", {60, 57, 0}});
}

static const char *const bad_ranks[] = {"3", "2-1", "x", "1,,2", "-1", "0-99999999999999999999"};

LOOP_TEST(a_bad_list_of_ranks_is_refused, LENGTH_OF(bad_ranks))
{
    three_barriers();
    ck_assert_msg(!try_analysis((struct analysis_options){.ranks = bad_ranks[iteration]}), "took %s",
                  bad_ranks[iteration]);
    ck_assert_str_ne(messages, "");
}

TEST(window_restricts_the_report_to_a_slice)
{
    three_barriers();
    ANALYZE_WITH(.window_start = 0.150, .window_length = 0.100);
    EXPECT_WAITS({"wait_at_barrier", {20, 19, 0}});
    EXPECT_MS("seconds/wall", 100);
    EXPECT_MS("seconds/mpi", 40 + 39 + 20);
    EXPECT_MS("selection/window/start", 150);
}

TEST(a_window_after_the_run_is_refused)
{
    three_barriers();
    ck_assert(!try_analysis((struct analysis_options){.window_start = 60, .window_length = 1}));
    ck_assert_str_ne(messages, "");
}
