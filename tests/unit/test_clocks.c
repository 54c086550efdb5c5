/* The controlled logical clock, and the estimate of drift. */
#include "tests/builder/drifting_run.h"
#include "tests/builder/random_run.h"
#include "tests/unit/outcome.h"

#include <math.h>

static void correct(int violations)
{
    ANALYZE();
    EXPECT_NUMBER("counts/clock_violations", violations);
    ANALYZE_WITH(.correct_clocks = true);
    EXPECT_NUMBER("counts/clock_violations", 0);
    EXPECT_NUMBER("clocks/violations_removed", violations);
}

TEST(a_sound_trace_is_left_alone)
{
    TRACE(2);
    CALL(Recv, 10, 30, .peer = 1);
    on_rank(1);
    CALL(Send, 25, 26, .peer = 0);
    ANALYZE();
    EXPECT_ABSENT("clocks");
    correct(0);
    EXPECT_MS("clocks/largest_shift", 0);
    EXPECT_WAITS({"late_sender", {15}});
}

TEST(a_shift_fades_out_by_one_part_in_ten_thousand)
{
    TRACE(2);
    CALL(Recv, 10, 20, .peer = 1);
    CALL(Send, 20020, 20021, .peer = 1);
    CALL(Send, 60020, 60021, .peer = 1, .at = "main:3");
    on_rank(1);
    CALL(Send, 25, 26, .peer = 0);
    CALL(Recv, 20000, 20030, .peer = 0);
    CALL(Recv, 60000, 60030, .peer = 0);
    correct(1);
    EXPECT_MS("clocks/largest_shift", 5);
    EXPECT_BY_RANK("patterns/late_sender/by_rank", 10.001, (20 + 3) + (20 + 0));
}

TEST(a_shift_builds_up_before_the_violation)
{
    TRACE(2);
    CALL(Recv, 10000, 10100, .peer = 1);
    CALL(Recv, 30000, 30000, .peer = 1);
    on_rank(1);
    CALL(Send, 10050, 10051, .peer = 0);
    CALL(Send, 30005, 30006, .peer = 0);
    correct(1);
    EXPECT_BY_RANK("patterns/late_sender/by_rank", 50 - 3, 0);
}

TEST(an_earlier_send_does_not_move_past_its_receive)
{
    TRACE(3);
    CALL(Send, 10, 11, .peer = 2);
    CALL(Recv, 20, 20, .peer = 1);
    on_rank(1);
    CALL(Send, 28, 29, .peer = 0);
    on_rank(2);
    CALL(Recv, 5, 12, .peer = 0);
    correct(1);
    EXPECT_MS("clocks/largest_shift", 8);
    EXPECT_BY_RANK("patterns/late_sender/by_rank", 0, 0, 7);
}

TEST(a_shift_is_passed_on_by_another_thread_of_the_rank)
{
    TRACE(3);
    CALL(Send, 30, 31, .peer = 1);
    on_rank(1);
    CALL(Recv, 20, 20, .peer = 0);
    on_thread(1, 1);
    CALL(Send, 20, 21, .peer = 2);
    on_rank(2);
    CALL(Recv, 21, 22, .peer = 1);
    correct(1);
    /* The send moved by 10 ms, and rank 2 had to follow, so its receive now ends as the send begins. */
    EXPECT_BY_RANK("patterns/late_sender/by_rank", 0, 0, 1);
}

TEST(collectives_of_every_direction_are_put_in_order)
{
    TRACE(3);
    for (int rank = 0; rank < 3; rank++) {
        const int late = rank == 1 ? 5 : 0;
        on_rank(rank);
        CALL(Bcast, 10 + late, 12 + late, .root = 1);
        CALL(Reduce, 100010 + late, 100012 + late, .root = 0);
        CALL(Barrier, 200010 + late, 200012 + late);
        const uint64_t request = CALL(Iallreduce, 300010 + late, 300011 + late);
        CALL(Wait, 300011 + late, 300012 + late, .requests = {request});
    }
    correct(2 + 1 + 2 + 2);
    EXPECT_MS("clocks/largest_shift", 3);
}

TEST(collectives_on_an_intercommunicator_are_put_in_order)
{
    TRACE(4);
    const uint32_t comm = define_intercomm(GROUP(0), GROUP(1, 2, 3));
    for (int rank = 0; rank < 4; rank++) {
        const int first = rank == 0 ? 5 : 0;
        const int last = rank == 3 ? 6 : 0;
        on_rank(rank);
        CALL(Barrier, 10 + first, 12 + first, .comm = comm);
        CALL(Barrier, 100010 + last, 100012 + last, .comm = comm);
        CALL(Bcast, 200010 + first, 200012 + first, .comm = comm, .root = rank ? 0 : ROOT_HERE);
        CALL(Reduce, 300010 + last, 300012 + last, .comm = comm, .root = rank ? 0 : ROOT_HERE);
    }
    correct(3 + 1 + 3 + 1);
    EXPECT_MS("clocks/largest_shift", 4);
}

TEST(an_impossible_order_is_reported_as_left)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        CALL(Recv, 10, 20, .peer = !rank);
        CALL(Send, 30, 31, .peer = !rank);
    }
    ANALYZE_WITH(.correct_clocks = true);
    EXPECT_NUMBER("counts/clock_violations", 1);
    EXPECT_NUMBER("clocks/violations_removed", 1);
}

static int64_t skew(int rank, int64_t time)
{
    return (int64_t)(rank * 7 % 5) * (4000000 + time * 300);
}

LOOP_TEST(random_runs_with_skewed_clocks_end_without_violations, 20)
{
    with_clock_error(skew);
    write_random_run(&(struct random_run){.seed = (uint64_t)iteration, .steps = 300}, "trace");
    ANALYZE();
    const double violations = number("counts/clock_violations");
    ck_assert_double_gt(violations, 0);
    correct((int)violations);
    ck_assert_double_le(number("clocks/largest_shift"),
                        1e-9 * (double)skew(2, (int64_t)(1000 * number("seconds/wall"))));
}

static json_t *waiting_by_rank(const char *anchor, enum drift_traffic traffic)
{
    ck_assert(try_analysis((struct analysis_options){.trace = anchor}));
    return json_incref(
        field(traffic == DRIFT_ALLREDUCE ? "patterns/wait_at_nxn/by_rank" : "patterns/late_sender/by_rank"));
}

LOOP_TEST(six_hours_of_drift_are_removed, 2 * DRIFT_TRAFFICS + 1)
{
    struct drifting_run run = {.hosts = 4, .traffic = iteration / 2, .killed = iteration % 2};
    if (run.traffic == DRIFT_TRAFFICS)
        run = (struct drifting_run){.hosts = 10, .traffic = DRIFT_ALLREDUCE};
    write_drifting_run(run, "true");
    json_t *truth = waiting_by_rank("true/traces.otf2", run.traffic);
    EXPECT_MS("clocks/drift/corrected", 0);
    run.ppm = 3;
    const double error = write_drifting_run(run, "trace");
    ck_assert_double_gt(error, 0.005);
    json_t *found = waiting_by_rank("trace/traces.otf2", run.traffic);

    ck_assert_double_eq_tol(number("clocks/drift/corrected"), error, 20e-6);
    ck_assert_double_gt(number("clocks/violations_removed"), DRIFT_STEPS);
    ck_assert_double_lt(number("counts/clock_violations"), number("clocks/violations_removed") / 5);
    const double uncertainty = number("clocks/drift/uncertainty");
    ck_assert_double_lt(uncertainty, run.hosts > 4 ? 200e-6 : 30e-6);
    for (int rank = 0; rank < 2 * run.hosts; rank++)
        ck_assert_double_eq_tol(json_real_value(json_array_get(found, rank)) / DRIFT_STEPS,
                                json_real_value(json_array_get(truth, rank)) / DRIFT_STEPS,
                                fmin(uncertainty, 10e-6));
    json_decref(truth);
    json_decref(found);
    ck_assert(try_analysis((struct analysis_options){.correct_clocks = true}));
    EXPECT_NUMBER("counts/clock_violations", 0);
}

/* Rank 0 sends to rank 1 every ten seconds, and gets an answer that takes 400 ms if `both_ways`. */
static void write_two_hosts(bool both_ways, int wrong_step, bool foreign)
{
    TRACE(2, .foreign = foreign);
    for (int step = 1; step <= 100; step++) {
        const int64_t time = step * INT64_C(10000);
        on_rank(0);
        CALL(Send, time + (step == wrong_step ? 3000 : 0), time + 3001, .peer = 1);
        if (both_ways)
            CALL(Recv, time + 3002, time + 3500, .peer = 1);
        on_rank(1);
        CALL(Recv, time - 7, time + 1, .peer = 0);
        if (both_ways)
            CALL(Send, time + 3100, time + 3101, .peer = 0);
    }
    set_host("other");
}

TEST(lopsided_delays_are_no_reason_to_move_a_clock)
{
    write_two_hosts(true, 0, false);
    ANALYZE();
    EXPECT_MS("clocks/drift/corrected", 0);
    EXPECT_MS("clocks/drift/uncertainty", 400);
    EXPECT_BY_RANK("patterns/late_sender/by_rank", 100 * 98, 100 * 7);
}

TEST(traffic_in_one_direction_gives_no_uncertainty)
{
    write_two_hosts(false, 0, false);
    ANALYZE();
    EXPECT_JSON("clocks/drift",
                "{'hosts':2,'corrected':0,'uncertainty':null,'worst_uncertainty':null,'coverage':0}");
}

LOOP_TEST(one_absurd_time_stamp_is_not_taken_for_drift, 2)
{
    write_two_hosts(iteration, 50, false);
    ANALYZE();
    EXPECT_MS("clocks/drift/corrected", 0);
    EXPECT_NUMBER("counts/clock_violations", 1);
}

TEST(other_tools_traces_are_taken_as_they_are)
{
    write_two_hosts(true, 0, true);
    ANALYZE();
    EXPECT_ABSENT("clocks");
}
