/* Delay costs, the critical path and efficiency. Calls that do not wait take no time, so that every excess is
 * in a named region. */
#include "tests/unit/outcome.h"

static void finalize_at(int ranks, int time)
{
    for (int rank = 0; rank < ranks; rank++) {
        on_rank(rank);
        CALL(Finalize, time, time + 1);
    }
}

static void work_on(int rank, int until)
{
    on_rank(rank);
    region("work", 0, until);
}

/* Rank 0 works 20 longer than the others, and rank 1 hands its message on after `packing`. */
static void chain(int packing)
{
    TRACE(3);
    work_on(0, 30);
    CALL(Send, 30, 30, .peer = 1);
    work_on(1, 10);
    CALL(Recv, 10, 30, .peer = 0);
    region("pack", 30, 30 + packing);
    CALL(Send, 30 + packing, 30 + packing, .peer = 2);
    work_on(2, 10);
    CALL(Recv, 10, 30 + packing, .peer = 1);
}

TEST(a_chain_passes_its_waiting_back_to_the_first_delay)
{
    chain(0);
    EXPECT_WAITS({"late_sender", {0, 20, 20}});
    EXPECT_JSON("causes/0/path", "['work']");
    EXPECT_TEXT("causes/0/kind", "region");
    EXPECT_BY_RANK("causes/0/by_rank", 40, 0, 0);
    EXPECT_MS("causes/0/direct_seconds", 20);
}

TEST(a_rank_in_a_chain_answers_for_its_own_excess)
{
    chain(10);
    EXPECT_WAITS({"late_sender", {0, 20, 30}});
    EXPECT_BY_RANK("causes/work/by_rank", 40, 0, 0);
    EXPECT_MS("causes/work/direct_seconds", 20);
    EXPECT_BY_RANK("causes/pack/by_rank", 0, 10, 0);
    EXPECT_MS("causes/pack/direct_seconds", 10);
}

TEST(passed_on_waiting_is_shared_again_at_each_link)
{
    TRACE(4);
    work_on(0, 20);
    CALL(Send, 20, 20, .peer = 1);
    on_rank(1);
    CALL(Recv, 0, 20, .peer = 0);
    region("pack", 20, 40);
    CALL(Send, 40, 40, .peer = 2);
    on_rank(2);
    CALL(Recv, 0, 40, .peer = 1);
    CALL(Send, 40, 40, .peer = 3);
    on_rank(3);
    CALL(Recv, 0, 40, .peer = 2);
    ANALYZE();
    EXPECT_BY_RANK("causes/pack/by_rank", 0, 20 + 20);
    EXPECT_MS("causes/pack/direct_seconds", 20);
    EXPECT_BY_RANK("causes/work/by_rank", 20 + 20 + 20);
    EXPECT_MS("causes/work/direct_seconds", 20);
}

TEST(a_long_chain_loses_nothing)
{
    enum { RANKS = 60 };
    TRACE(RANKS);
    work_on(0, 30);
    for (int rank = 1; rank < RANKS; rank++) {
        CALL(Send, 30, 30, .peer = rank);
        work_on(rank, 10);
        CALL(Recv, 10, 30, .peer = rank - 1);
    }
    ANALYZE();
    EXPECT_MS("causes/work/by_rank/0", 20 * (RANKS - 1));
}

TEST(a_fan_in_blames_the_latest_sender_alone)
{
    TRACE(4);
    const int sent[] = {0, 20, 40, 30};
    struct call wait = {.name = "MPI_Waitall", 10, 40};
    for (int rank = 1; rank < 4; rank++) {
        on_rank(0);
        wait.requests[rank - 1] = CALL(Irecv, 0, 0, .peer = rank);
        work_on(rank, sent[rank]);
        CALL(Send, sent[rank], sent[rank], .peer = 0);
    }
    work_on(0, 10);
    write_call(&wait);
    ANALYZE();
    EXPECT_BY_RANK("causes/work/by_rank", 0, 0, 30, 0);
}

TEST(the_last_rank_of_a_collective_answers_for_everyone)
{
    TRACE(4);
    const int enters[] = {10, 20, 40, 30};
    for (int rank = 0; rank < 4; rank++) {
        work_on(rank, enters[rank]);
        CALL(Barrier, enters[rank], 40);
    }
    ANALYZE();
    EXPECT_BY_RANK("causes/work/by_rank", 0, 0, 60, 0);
    EXPECT_MS("causes/work/direct_seconds", 60);
}

TEST(competing_causes_share_in_proportion_to_their_excess)
{
    TRACE(2);
    region("assemble", 0, 35);
    region("output", 35, 45);
    region("solve", 45, 50);
    CALL(Send, 50, 50, .peer = 1);
    on_rank(1);
    region("assemble", 0, 5);
    region("solve", 5, 30);
    CALL(Recv, 30, 50, .peer = 0);
    ANALYZE();
    EXPECT_JSON("causes/0/path", "['assemble']");
    EXPECT_BY_RANK("causes/assemble/by_rank", 15);
    EXPECT_BY_RANK("causes/output/by_rank", 5);
    EXPECT_BY_RANK("causes/solve/by_rank", 0);
}

LOOP_TEST(only_what_happened_since_the_last_synchronization_counts, 2)
{
    TRACE(2);
    region("setup", 0, 50);
    write_call(&(struct call){.name = iteration ? "MPI_Send" : "MPI_Barrier", 50, 50, .peer = 1});
    region("solve", 50, 70);
    CALL(Send, 70, 70, .peer = 1);
    on_rank(1);
    write_call(&(struct call){.name = iteration ? "MPI_Recv" : "MPI_Barrier", 0, 50, .peer = 0});
    region("solve", 50, 60);
    CALL(Recv, 60, 70, .peer = 0);
    ANALYZE();
    EXPECT_BY_RANK("causes/setup/by_rank", 50);
    EXPECT_BY_RANK("causes/solve/by_rank", 10);
}

TEST(a_delay_crosses_from_a_message_to_a_collective_to_a_fence)
{
    TRACE(4);
    const uint32_t pair = define_comm(GROUP(1, 2)), window = define_window(define_comm(GROUP(2, 3)));
    work_on(0, 30);
    CALL(Send, 30, 30, .peer = 1);
    work_on(1, 10);
    CALL(Recv, 10, 30, .peer = 0);
    CALL(Barrier, 30, 30, .comm = pair);
    work_on(2, 10);
    CALL(Barrier, 10, 30, .comm = pair);
    CALL(Win_fence, 30, 31, .window = window);
    work_on(3, 10);
    CALL(Win_fence, 10, 31, .window = window);
    EXPECT_WAITS({"late_sender", {0, 20}}, {"wait_at_barrier", {0, 0, 20}}, {"wait_at_fence", {0, 0, 0, 20}});
    EXPECT_BY_RANK("causes/work/by_rank", 60);
    EXPECT_MS("causes/work/direct_seconds", 20);
}

TEST(a_late_receiver_is_the_cause_of_its_senders_wait)
{
    TRACE(2);
    work_on(0, 10);
    CALL(Ssend, 10, 31, .peer = 1);
    work_on(1, 30);
    CALL(Recv, 30, 31, .peer = 0);
    ANALYZE();
    EXPECT_BY_RANK("causes/work/by_rank", 0, 20);
}

TEST(late_posts_and_late_completes_have_causes)
{
    TRACE(2);
    region("prepare", 0, 30);
    CALL(Win_post, 30, 30, .group = GROUP(1));
    CALL(Win_wait, 30, 45);
    on_rank(1);
    CALL(Win_start, 0, 31, .group = GROUP(0));
    region("fill", 31, 45);
    CALL(Win_complete, 45, 45);
    ANALYZE();
    ck_assert_double_ge(number("causes/prepare/by_rank/0"), 0.030 - 1e-9);
    ck_assert_double_ge(number("causes/fill/by_rank/1"), 0.014 - 1e-9);
}

TEST(contention_is_charged_to_what_the_holder_did)
{
    TRACE(3);
    CALL(Buffer_detach, 0, 100);
    on_rank(1);
    CALL(Win_lock, 0, 0);
    region("update", 0, 30);
    CALL(Win_unlock, 30, 30);
    work_on(2, 10);
    CALL(Win_lock, 10, 31);
    CALL(Win_unlock, 40, 40);
    ANALYZE();
    EXPECT_BY_RANK("causes/update/by_rank", 0, 20, 0);
}

TEST(absent_progress_is_charged_to_what_the_target_did)
{
    TRACE(2);
    work_on(0, 40);
    CALL(Iprobe, 40, 41);
    work_on(1, 10);
    CALL(Win_lock, 10, 10);
    CALL(Win_unlock, 10, 41);
    ANALYZE();
    EXPECT_BY_RANK("causes/work/by_rank", 30, 0);
}

static void imbalance_between(const char *after, const char *before)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        CALL(Barrier, 0, 0, .at = after);
        CALL(Allreduce, rank ? 30 : 10, 30, .at = before);
    }
    ANALYZE();
    EXPECT_BY_RANK("causes/0/by_rank", 0, 20);
    EXPECT_TEXT("causes/0/kind", "between");
    EXPECT_TEXT("causes/0/after", "MPI_Barrier");
    EXPECT_TEXT("causes/0/before", "MPI_Allreduce");
}

TEST(without_regions_the_cause_lies_between_two_lines)
{
    imbalance_between("main:5/solve:40", "main:5/solve:57");
    EXPECT_JSON("causes/0/path", "['main','solve']");
    EXPECT_TEXT("causes/0/source", "solve.c:40");
    EXPECT_TEXT("causes/0/source_end", "solve.c:57");
}

TEST(calls_in_two_functions_are_placed_in_their_common_caller)
{
    imbalance_between("main:2/step:5/halo:9", "main:2/step:7/norm:3/sum:8");
    EXPECT_JSON("causes/0/path", "['main','step']");
    EXPECT_TEXT("causes/0/source", "step.c:5");
    EXPECT_TEXT("causes/0/source_end", "step.c:7");
}

/* Both work for 100 in one function. Rank 1 then takes 10 more there, and 30 in a region. */
TEST(the_same_work_between_other_calls_is_no_excess)
{
    TRACE(2);
    on_rank(0);
    CALL(Barrier, 0, 0, .at = "step:1");
    CALL(Recv, 100, 140, .peer = 1, .at = "step:3");
    CALL(Recv, 140, 140, .peer = 1, .tag = 1, .at = "step:4");
    on_rank(1);
    CALL(Barrier, 0, 0, .at = "step:1");
    CALL(Send, 110, 110, .peer = 0, .tag = 1, .at = "step:5");
    region("pack", 110, 140);
    CALL(Send, 140, 140, .peer = 0, .at = "step:7");
    ANALYZE();
    EXPECT_BY_RANK("causes/0/by_rank", 0, 30);
    EXPECT_TEXT("causes/0/kind", "region");
    EXPECT_BY_RANK("causes/1/by_rank", 0, 10);
    EXPECT_TEXT("causes/1/source_end", "step.c:5");
}

TEST(the_recorders_flush_is_a_cause_of_its_own)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        CALL(Barrier, 0, 0, .at = "main:1");
        if (rank)
            flush_between(0, 20);
        CALL(Barrier, rank ? 30 : 10, 30, .at = "main:2");
    }
    ANALYZE();
    EXPECT_TEXT("causes/0/kind", "flush");
    EXPECT_BY_RANK("causes/0/by_rank", 0, 20);
}

TEST(waits_that_form_a_cycle_end_and_add_up)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        CALL(Recv, 10, 20, .peer = 1 - rank);
        CALL(Send, 25, 26, .peer = 1 - rank);
    }
    EXPECT_WAITS({"late_sender", {10, 10}});
    EXPECT_NUMBER("counts/clock_violations", 2);
    ck_assert_ptr_nonnull(field("causes/0"));
}

/* Going backwards, rank 0 is held up by the cycle without being in it. */
TEST(a_cycle_takes_nothing_from_the_waits_before_it)
{
    TRACE(4);
    on_rank(3);
    region("work", 0, 30);
    CALL(Send, 30, 30, .peer = 0);
    on_rank(0);
    CALL(Recv, 0, 30, .peer = 3);
    CALL(Send, 30, 30, .peer = 1);
    on_rank(1);
    CALL(Recv, 0, 30, .peer = 0);
    for (int rank = 0; rank < 4; rank++) {
        on_rank(rank);
        CALL(Barrier, 40, 41);
    }
    for (int rank = 1; rank < 3; rank++) {
        on_rank(rank);
        CALL(Recv, 50, 60, .peer = 3 - rank);
        CALL(Send, 65, 66, .peer = 3 - rank);
    }
    ANALYZE();
    EXPECT_NUMBER("counts/clock_violations", 2);
    EXPECT_MS("causes/work/direct_seconds", 30);
    EXPECT_MS("causes/work/seconds", 60);
}

TEST(the_critical_path_follows_the_waits_back_from_the_last_rank)
{
    chain(10);
    region("tail", 40, 55);
    CALL(Finalize, 55, 56);
    finalize_at(2, 50);
    ANALYZE();
    EXPECT_MS("critical_path/seconds", 55);
    EXPECT_BY_RANK("critical_path/by_rank", 30, 10, 15);
    EXPECT_JSON("critical_path/sites/0/path", "['work']");
    EXPECT_MS("critical_path/sites/work/seconds", 30);
    EXPECT_MS("critical_path/sites/work/imbalance_seconds", 30 - 50.0 / 3);
    EXPECT_MS("critical_path/sites/tail/imbalance_seconds", 10);
}

/* The profile shows no imbalance here: each rank is the slow one once. */
TEST(the_critical_path_sees_an_imbalance_that_moves)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        work_on(rank, rank ? 10 : 30);
        CALL(Barrier, rank ? 10 : 30, 30);
        region("work", 30, rank ? 60 : 40);
        CALL(Barrier, rank ? 60 : 40, 60);
    }
    finalize_at(2, 60);
    ANALYZE();
    EXPECT_BY_RANK("critical_path/by_rank", 30, 30);
    EXPECT_MS("critical_path/sites/work/imbalance_seconds", 20);
}

static void imbalanced_reduction(int transfer)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        work_on(rank, rank ? 20 : 40);
        CALL(Allreduce, rank ? 20 : 40, 40 + transfer);
    }
    finalize_at(2, 40 + transfer);
    ANALYZE();
}

TEST(efficiency_separates_imbalance_from_transfer)
{
    imbalanced_reduction(10);
    EXPECT_NUMBER("efficiency/parallel", 0.6);
    EXPECT_NUMBER("efficiency/load_balance", 0.75);
    EXPECT_NUMBER("efficiency/communication", 0.8);
    EXPECT_NUMBER("efficiency/serialization", 1);
    EXPECT_NUMBER("efficiency/transfer", 0.8);
    EXPECT_MS("efficiency/ideal_wall", 40);
}

TEST(efficiency_sees_ranks_that_take_turns)
{
    TRACE(2);
    work_on(0, 20);
    CALL(Send, 20, 20, .peer = 1);
    CALL(Finalize, 20, 51);
    on_rank(1);
    CALL(Recv, 0, 30, .peer = 0);
    region("work", 30, 50);
    CALL(Finalize, 50, 51);
    ANALYZE();
    EXPECT_NUMBER("efficiency/load_balance", 1);
    EXPECT_NUMBER("efficiency/serialization", 0.5);
    EXPECT_NUMBER("efficiency/transfer", 0.8);
}

TEST(balancing_the_cause_predicts_the_mean)
{
    imbalanced_reduction(1);
    ck_assert_double_eq_tol(number("causes/work/predicted_wall") * 1000, 30.5, 0.5001);
}

TEST(the_worst_instances_can_be_found_in_a_timeline)
{
    TRACE(2);
    const int waits[] = {5, 30, 12};
    for (int round = 0; round < 3; round++) {
        on_rank(0);
        CALL(Recv, 100 * round + 10, 100 * round + 50, .peer = 1, .at = "main:3");
        on_rank(1);
        CALL(Send, 100 * round + 10 + waits[round], 100 * round + 50, .peer = 0, .at = "main:8");
    }
    ANALYZE();
    EXPECT_MS("patterns/late_sender/worst/0/seconds", 30);
    EXPECT_MS("patterns/late_sender/worst/0/time", 110);
    EXPECT_MS("patterns/late_sender/worst/0/late_time", 140);
    EXPECT_NUMBER("patterns/late_sender/worst/0/rank", 0);
    EXPECT_NUMBER("patterns/late_sender/worst/0/late_rank", 1);
    EXPECT_TEXT("patterns/late_sender/worst/0/late_site/source", "main.c:8");
    EXPECT_MS("patterns/late_sender/worst/1/seconds", 12);
}
