/* What `whatif` answers for runs whose changed form can be worked out by hand. Times are milliseconds. */
#include "analyzer/pipeline/whatif.h"
#include "tests/unit/outcome.h"

static double predicted_ms(const struct question *questions, size_t count)
{
    trace_end();
    struct pool pool = {0};
    struct saved_whatif answer;
    ck_assert(
        answer_questions(&(struct analysis_options){.trace = "trace"}, questions, count, &pool, &answer));
    ck_assert_double_eq_tol(answer.replayed_wall, answer.wall, 1e-9);
    ck_assert_double_lt(answer.predicted.low, answer.predicted.predicted_wall);
    ck_assert_double_gt(answer.predicted.high, answer.predicted.predicted_wall);
    pool_free(&pool);
    return answer.predicted.predicted_wall * 1000;
}

#define PREDICTED(...)                                   \
    predicted_ms((const struct question[]){__VA_ARGS__}, \
                 sizeof((const struct question[]){__VA_ARGS__}) / sizeof(struct question))
#define EXPECT_WALL(milliseconds, ...) ck_assert_double_eq_tol(PREDICTED(__VA_ARGS__), milliseconds, 1e-3)

static void finalize_all(int ranks, int64_t time)
{
    for (int rank = 0; rank < ranks; rank++) {
        on_rank(rank);
        CALL(Finalize, time, time + 1);
    }
}

/* Rank 0 is late in the first phase, and rank 1 in the second. */
static void two_phases(const char *between)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        region("physics::flow", 0, rank ? 10 : 50);
        write_call(&(struct call){between, rank ? 10 : 50, 51, .at = "main:7"});
        region("react", 51, rank ? 81 : 61);
        CALL(Barrier, rank ? 81 : 61, 82, .at = "main:9");
    }
    finalize_all(2, 82);
}

TEST(code_is_balanced_removed_or_sped_up)
{
    two_phases("MPI_Barrier");
    EXPECT_WALL(82 - 20, {ASK_BALANCE, "flow", 0});
    EXPECT_WALL(82 - 30, {ASK_REMOVE, "react", 0});
    EXPECT_WALL(82 - 40, {ASK_SPEED_UP, "physics::flow", 5});
    EXPECT_WALL(82 + 30, {ASK_SPEED_UP, "REACT_", 0.5});
    EXPECT_WALL(82 - 1, {ASK_SPEED_UP, "MPI_Barrier", 2});
}

TEST(changes_combine)
{
    two_phases("MPI_Barrier");
    EXPECT_WALL(15 + 20 + 2, {ASK_BALANCE, "flow", 0}, {ASK_SPEED_UP, "flow", 2}, {ASK_BALANCE, "react", 0});
    EXPECT_WALL(82 - 20, {ASK_BALANCE, "flow", 0}, {ASK_BALANCE, "flow", 0});
    EXPECT_WALL(82 - 30, {ASK_REMOVE, "react", 0}, {ASK_SPEED_UP, "react", 2});
}

LOOP_TEST(without_a_barrier_or_fence_the_phases_even_out, 2)
{
    two_phases(iteration ? "MPI_Win_fence" : "MPI_Barrier");
    EXPECT_WALL(50 + 10 + 1, {ASK_DROP_CALL, "main.c:7", 0});
}

TEST(ranks_that_are_late_in_turn_are_balanced_in_each_step)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++)
        for (int64_t step = 0; step < 4; step++) {
            const int64_t end = 30 * step + (step % 2 == rank ? 30 : 10);
            on_rank(rank);
            region("work", 30 * step, end);
            CALL(Barrier, end, 30 * step + 30);
        }
    finalize_all(2, 120);
    EXPECT_WALL(80, {ASK_BALANCE, "work", 0});
}

TEST(work_that_moves_slowly_is_balanced_although_the_ranks_make_other_calls)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++)
        for (int64_t step = 0; step < 400; step++) {
            const bool has_work = step / 200 == rank;
            on_rank(rank);
            if (has_work)
                region("work", 10 * step, 10 * step + 10);
            CALL(Barrier, 10 * step + (has_work ? 10 : 0), 10 * step + 10);
        }
    finalize_all(2, 4000);
    ck_assert_double_eq_tol(PREDICTED({ASK_BALANCE, "work", 0}), 2100, 100);
}

LOOP_TEST(a_rank_with_another_role_takes_what_it_has_time_for, 2)
{
    const int64_t busy = iteration ? 80 : 0;
    TRACE(2);
    region("lead", 0, 100);
    CALL(Barrier, 100, 100);
    on_rank(1);
    region("follow", 0, busy);
    CALL(Barrier, busy, 100);
    finalize_all(2, 100);
    EXPECT_WALL(iteration ? 90 : 50, {ASK_BALANCE, "lead", 0});
    ANALYZE();
    EXPECT_MS("causes/lead/predicted_wall", iteration ? 90 : 50);
    EXPECT_MS("findings/0/gain_seconds", iteration ? 10 : 50);
}

TEST(polls_of_a_fixed_number_stay)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        CALL(Test, 0, 100, .polls = 1000000, .poll_time = 90);
        region("work", 100, rank ? 101 : 141);
        CALL(Barrier, rank ? 101 : 141, 141);
    }
    finalize_all(2, 141);
    ANALYZE();
    EXPECT_MS("causes/work/predicted_wall", 121);
}

TEST(a_selection_of_ranks_keeps_the_gain)
{
    TRACE(4);
    for (int rank = 0; rank < 4; rank++) {
        on_rank(rank);
        region("work", 0, rank ? 10 : 50);
        CALL(Barrier, rank ? 10 : 50, 50);
    }
    finalize_all(4, 50);
    ANALYZE_WITH(.ranks = "2-3");
    EXPECT_MS("causes/work/predicted_wall", 20);
    EXPECT_MS("findings/0/gain_seconds", 30);
}

TEST(all_findings_are_predicted_together)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        region("first", 0, rank ? 10 : 50);
        CALL(Barrier, rank ? 10 : 50, 50);
        region("second", 50, rank ? 80 : 60);
        CALL(Barrier, rank ? 80 : 60, 80);
    }
    finalize_all(2, 80);
    ANALYZE();
    EXPECT_MS("findings/0/predicted_wall", 60);
    EXPECT_MS("findings/1/predicted_wall", 70);
    EXPECT_MS("all_findings/predicted_wall", 50);
}

/* Ten messages, back and forth, each of which takes `way` after 8 ms of work. */
static void ping_pong(int64_t way, uint64_t bytes)
{
    TRACE(2);
    for (int64_t turn = 0, time = 0; turn < 10; turn++, time += 8 + way) {
        on_rank((int)turn % 2);
        CALL(Bsend, time + 8, time + 8, .peer = 1 - (int)turn % 2, .bytes = bytes);
        on_rank(1 - (int)turn % 2);
        CALL(Recv, time, time + 8 + way, .peer = (int)turn % 2, .bytes = bytes);
    }
    CALL(Finalize, 10 * (8 + way), 10 * (8 + way));
    on_rank(1);
    CALL(Finalize, 10 * (8 + way) - way, 10 * (8 + way));
}

TEST(each_message_of_a_chain_pays_the_latency)
{
    ping_pong(2, 0);
    EXPECT_WALL(130, {ASK_LATENCY, "", 0.003});
    EXPECT_WALL(100, {ASK_BANDWIDTH, "", 0.5});
    ANALYZE();
    ck_assert_double_eq_tol(number("network/latency"), 0.002, 0.00004);
    EXPECT_MS("latency_tolerance/one_percent", 0.1);
    EXPECT_MS("latency_tolerance/five_percent", 0.5);
}

TEST(large_messages_follow_the_bandwidth)
{
    ping_pong(4, 4 << 20);
    EXPECT_WALL(160, {ASK_BANDWIDTH, "", 0.5});
    EXPECT_WALL(90, {ASK_BANDWIDTH, "", 4});
    ANALYZE();
    ck_assert_double_eq_tol(number("network/bandwidth") / (1 << 20), 1000, 20);
}

TEST(overlap_hides_latency_up_to_its_length)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++)
        for (int64_t time = 0; time < 100; time += 10) {
            on_rank(rank);
            CALL(Bsend, time, time, .peer = 1 - rank);
            CALL(Recv, time + 10, time + 10, .peer = 1 - rank);
        }
    finalize_all(2, 100);
    EXPECT_WALL(100, {ASK_LATENCY, "", 0.010});
    EXPECT_WALL(120, {ASK_LATENCY, "", 0.012});
    ANALYZE();
    ck_assert_double_eq_tol(number("latency_tolerance/one_percent") * 1000, 10.1, 0.1);
    ck_assert_double_eq_tol(number("latency_tolerance/five_percent") * 1000, 10.5, 0.1);
}

TEST(a_collective_pays_for_the_rounds_of_a_tree_and_a_flush_for_two_ways)
{
    TRACE(8);
    for (int rank = 0; rank < 8; rank++) {
        on_rank(rank);
        CALL(Allreduce, 10, 11);
    }
    CALL(Win_lock, 11, 11, .peer = 0);
    CALL(Put, 11, 11, .peer = 0);
    CALL(Win_flush, 11, 12, .peer = 0);
    CALL(Win_flush, 12, 13, .peer = 0);
    CALL(Win_unlock, 13, 14, .peer = 0);
    finalize_all(8, 14);
    EXPECT_WALL(14 + 3 + 2, {ASK_LATENCY, "", 0.001});
}

TEST(a_message_that_arrives_before_it_is_sent_leaves_the_replay_exact)
{
    TRACE(2);
    CALL(Recv, 0, 10, .peer = 1);
    region("work", 10, 50);
    on_rank(1);
    CALL(Bsend, 20, 20, .peer = 0);
    finalize_all(2, 50);
    ck_assert(try_analysis((struct analysis_options){0}));
    EXPECT_MS("seconds/replayed_wall", 50);
}
