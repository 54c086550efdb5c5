/* The diagnosis of runs that did not finish. */
#include "tests/unit/outcome.h"

enum { END = 5000 };

static void stuck_receiving(int rank, int peer, int tag)
{
    on_rank(rank);
    CALL(Recv, 100, .unfinished = true, .at = "main:7/solve:42");
    NOTE(PENDING_RECEIVE, 100, 1, .peer = peer, .tag = tag);
    stop_at(END, "unfinished");
}

static void stuck_in(int rank, const char *function, uint32_t comm)
{
    on_rank(rank);
    write_call(&(struct call){.name = function, .enter = 100, .unfinished = true, .empty = true});
    NOTE(PENDING_COLLECTIVE, 100, 1, .function = function, .comm = comm);
    stop_at(END, "unfinished");
}

static void stuck_outside(int rank)
{
    on_rank(rank);
    NOTE(OUTSIDE_MPI, END, .at = "main:9/spin:3");
    stop_at(END, "unfinished");
}

static void stuck_on_window(const char *function, const int *peers, size_t count)
{
    write_call(&(struct call){.name = function, .enter = 100, .unfinished = true, .empty = true});
    for (size_t i = 0; i < count; i++)
        NOTE(PENDING_EPOCH, 100, 1, .peer = peers[i]);
    stop_at(END, "unfinished");
}

TEST(a_finished_run_has_no_stuck_rank)
{
    TRACE(1);
    CALL(Barrier, 1, 2);
    ANALYZE();
    EXPECT_JSON("stuck", "[]");
    EXPECT_ABSENT("hang");
}

TEST(a_ring_of_receives_is_a_cycle_and_its_tail_is_not)
{
    TRACE(4);
    stuck_receiving(0, 1, 0);
    for (int rank = 1; rank < 4; rank++)
        stuck_receiving(rank, rank % 3 + 1, 0);
    analyze_damaged();
    EXPECT_JSON("hang/cycles", "[[1,2,3]]");
    EXPECT_JSON("hang/near_misses", "[]");
    EXPECT_TEXT("stuck/3/call", "MPI_Recv");
    EXPECT_TEXT("stuck/3/source", "solve.c:42");
    EXPECT_JSON("stuck/3/waits_for", "[1]");
    EXPECT_MS("stuck/3/for_seconds", END - 100);
    EXPECT_NUMBER("seconds/waiting", 0);
}

LOOP_TEST(a_message_with_another_tag_or_communicator_is_a_near_miss, 3)
{
    TRACE(2);
    const uint32_t other = define_comm(GROUP(0, 1));
    CALL(Send, 10, 11, .peer = 1, .tag = iteration == 1 ? 6 : 5, .comm = iteration ? other : 0,
         .at = "main:4");
    stuck_outside(0);
    stuck_receiving(1, 0, 6);
    analyze_damaged();
    EXPECT_NUMBER("hang/near_miss_count", iteration < 2);
    if (iteration < 2)
        EXPECT_TEXT("hang/near_misses/0/kind", iteration ? "comm" : "tag");
    EXPECT_NUMBER("stuck/1/unreceived_count", 1);
    EXPECT_JSON("stuck/0/call", "null");
    EXPECT_TEXT("stuck/0/source", "spin.c:3");
    EXPECT_TEXT("stuck/0/last_call/source", "main.c:4");
    EXPECT_MS("stuck/0/for_seconds", END - 11);
}

TEST(an_exchange_that_was_under_way_is_no_cycle)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        CALL(Send, 10, 11, .peer = !rank);
        stuck_receiving(rank, !rank, 0);
    }
    analyze_damaged();
    EXPECT_JSON("hang/cycles", "[]");
    EXPECT_JSON("stuck/0/pending/0/matched", "true");
    EXPECT_NUMBER("stuck/0/unreceived_count", 0);
}

TEST(a_waitall_waits_only_for_the_partners_that_have_not_come)
{
    TRACE(5);
    const uint64_t from_1 = CALL(Irecv, 1, 2, .peer = 1);
    const uint64_t from_2 = CALL(Irecv, 3, 4, .peer = 2);
    CALL(Isend, 5, 6, .peer = 3);
    CALL(Isend, 7, 8, .peer = 4);
    CALL(Waitall, 100, .unfinished = true);
    NOTE(PENDING_RECEIVE, 100, 1, .peer = 1, .request = from_1);
    NOTE(PENDING_RECEIVE, 100, 1, .peer = 2, .request = from_2);
    NOTE(PENDING_SEND, 100, 1, .peer = 3);
    NOTE(PENDING_SEND, 100, 1, .peer = 4);
    stop_at(END, "unfinished");
    on_rank(1);
    CALL(Send, 10, 11, .peer = 0);
    on_rank(3);
    CALL(Recv, 10, 11, .peer = 0);
    for (int rank = 1; rank < 5; rank++)
        stuck_outside(rank);
    analyze_damaged();
    EXPECT_JSON("stuck/0/waits_for", "[2,4]");
    EXPECT_NUMBER("stuck/0/pending_count", 4);
}

LOOP_TEST(a_wildcard_closes_a_cycle_only_without_another_sender, 2)
{
    TRACE(2 + iteration);
    stuck_receiving(0, ANY, ANY);
    stuck_receiving(1, 0, 0);
    if (iteration)
        stuck_outside(2);
    analyze_damaged();
    EXPECT_JSON("stuck/0/waits_for", iteration ? "[1,2]" : "[1]");
    EXPECT_JSON("hang/cycles", iteration ? "[]" : "[[0,1]]");
}

TEST(a_waitany_with_a_choice_is_in_no_cycle)
{
    TRACE(3);
    const uint64_t requests[] = {CALL(Irecv, 1, 2, .peer = 1), CALL(Irecv, 3, 4, .peer = 2)};
    CALL(Waitany, 100, .unfinished = true);
    for (int peer = 1; peer < 3; peer++)
        NOTE(PENDING_RECEIVE, 100, 1, .peer = peer, .request = requests[peer - 1]);
    stop_at(END, "unfinished");
    stuck_receiving(1, 0, 0);
    stuck_outside(2);
    analyze_damaged();
    EXPECT_JSON("stuck/0/waits_for", "[1,2]");
    EXPECT_JSON("hang/cycles", "[]");
}

TEST(members_in_different_collectives_wait_for_each_other)
{
    TRACE(4);
    for (int rank = 0; rank < 4; rank++)
        stuck_in(rank, rank == 2 ? "MPI_Allreduce" : "MPI_Barrier", 0);
    analyze_damaged();
    EXPECT_JSON("stuck/0/waits_for", "[2]");
    EXPECT_JSON("stuck/2/waits_for", "[0,1,3]");
    EXPECT_JSON("hang/cycles", "[[0,2]]");
    EXPECT_NUMBER("hang/near_miss_count", 1);
    EXPECT_TEXT("hang/near_misses/0/found/function", "MPI_Allreduce");
}

TEST(a_member_that_has_left_the_collective_is_not_awaited)
{
    TRACE(3);
    stuck_in(0, "MPI_Reduce", 0);
    on_rank(1);
    CALL(Reduce, 10, 11, .root = 0);
    stuck_in(1, "MPI_Barrier", 0);
    stuck_outside(2);
    analyze_damaged();
    EXPECT_JSON("stuck/0/waits_for", "[2]");
    EXPECT_JSON("stuck/1/waits_for", "[0,2]");
    EXPECT_JSON("hang/cycles", "[]");
    EXPECT_JSON("hang/near_misses", "[]");
}

TEST(finalize_waits_for_the_ranks_that_have_not_reached_it)
{
    TRACE(2);
    stuck_in(0, "MPI_Finalize", 0);
    stuck_receiving(1, 0, 0);
    analyze_damaged();
    EXPECT_JSON("stuck/0/waits_for", "[1]");
    EXPECT_JSON("hang/cycles", "[[0,1]]");
}

TEST(a_win_wait_waits_for_the_origins_that_have_not_completed)
{
    TRACE(3);
    CALL(Win_post, 1, 2, .group = GROUP(1, 2));
    stuck_on_window("MPI_Win_wait", (int[]){1, 2}, 2);
    on_rank(1);
    CALL(Win_start, 3, 4, .group = GROUP(0));
    CALL(Win_complete, 5, 6);
    stuck_receiving(1, 0, 0);
    on_rank(2);
    stuck_on_window("MPI_Win_start", (int[]){0, 1}, 2);
    analyze_damaged();
    EXPECT_JSON("stuck/0/waits_for", "[2]");
    EXPECT_JSON("stuck/2/waits_for", "[1]");
    EXPECT_JSON("hang/cycles", "[[0,2,1]]");
}

LOOP_TEST(a_lock_waits_for_its_holder_or_else_its_target, 2)
{
    TRACE(3);
    stuck_on_window("MPI_Win_lock", (int[]){2}, 1);
    on_rank(1);
    CALL(Win_lock, 1, 2, .peer = 2);
    if (iteration)
        CALL(Win_unlock, 3, 4, .peer = 2);
    stuck_receiving(1, 0, 0);
    stuck_outside(2);
    analyze_damaged();
    EXPECT_JSON("stuck/0/waits_for", iteration ? "[2]" : "[1]");
    EXPECT_JSON("hang/cycles", iteration ? "[]" : "[[0,1]]");
}

TEST(with_the_recording_paused_only_the_open_items_count)
{
    TRACE(2);
    CALL(Send, 10, 11, .peer = 1, .tag = 6);
    pause_at(20);
    stuck_receiving(0, 1, 0);
    on_rank(1);
    pause_at(5);
    stuck_receiving(1, 0, 6);
    analyze_damaged();
    EXPECT_JSON("hang/cycles", "[[0,1]]");
    EXPECT_NUMBER("stuck/1/unreceived_count", 0);
}

TEST(a_large_crowd_is_cut_and_counted)
{
    enum { RANKS = 1500 };
    TRACE(RANKS);
    for (int rank = 0; rank < RANKS; rank++)
        stuck_receiving(rank, ANY, 0);
    analyze_damaged();
    for (int i = 0; i < 2; i++) {
        const json_t *entry = json_array_get(field("stuck"), i ? RANKS - 1 : 0);
        const json_int_t more = json_integer_value(json_object_get(entry, "waits_for_more"));
        ck_assert_int_gt(more, 0);
        ck_assert_int_eq((json_int_t)json_array_size(json_object_get(entry, "waits_for")) + more, RANKS - 1);
    }
}
