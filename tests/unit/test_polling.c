/* Waiting in loops of tests and probes. Unless a test says otherwise, times are milliseconds. */
#include "tests/unit/outcome.h"

#define FAILED(function, enter, leave) \
    CALL(function, enter, leave, .polls = 100000, .poll_time = ((leave) - (enter)) / 2)

static void work_and_send(int64_t time)
{
    on_rank(1);
    region("work", 0, time);
    CALL(Send, time, time + 1, .peer = 0);
}

TEST(a_spin_waits_until_the_send_and_has_its_cause)
{
    TRACE(2);
    const uint64_t request = CALL(Irecv, 0, 0, .peer = 1);
    FAILED(Test, 10, 52);
    CALL(Test, 52, 53, .requests = {request});
    work_and_send(50);
    EXPECT_WAITS({"wait_in_polling", {40}});
    EXPECT_BY_RANK("patterns/wait_in_polling/by_late_rank", 0, 40);
    EXPECT_BY_RANK("causes/work/by_rank", 0, 40);
    EXPECT_MS("critical_path/sites/work/seconds", 50);
    EXPECT_MS("seconds/mpi", 43 + 1);
    EXPECT_MS("seconds/replayed_wall", number("seconds/wall") * 1000);
    EXPECT_NUMBER("profile/MPI_Test/calls", 100001);
}

TEST(polls_that_are_given_up_wait_for_nobody)
{
    TRACE(2);
    const uint64_t request = CALL(Irecv, 0, 0, .peer = 1);
    FAILED(Test, 10, 40);
    CALL(Wait, 40, 53, .requests = {request});
    work_and_send(50);
    EXPECT_WAITS({"late_sender", {10}});
    EXPECT_MS("seconds/replayed_wall", number("seconds/wall") * 1000);
}

TEST(computation_between_polls_is_overlap)
{
    TRACE(2);
    const uint64_t request = CALL(Irecv, 0, 0, .peer = 1);
    CALL(Test, 10, 52, .polls = 100, .poll_time = 12);
    CALL(Test, 52, 53, .requests = {request});
    work_and_send(50);
    EXPECT_WAITS({"wait_in_polling", {40 - 30}});
}

LOOP_TEST(a_sleep_between_polls_is_waiting_and_other_regions_are_not, 2)
{
    TRACE(2, .foreign = true);
    const uint64_t request = CALL(Irecv, 0, 0, .peer = 1);
    for (int time = 10; time < 50; time += 10) {
        CALL(Test, time, time + 1, .empty = true);
        region(iteration ? "usleep" : "solve", time + 1, time + 10);
    }
    CALL(Test, 50, 53, .requests = {request});
    work_and_send(50);
    EXPECT_WAITS({"wait_in_polling", {iteration ? 40 : 4}});
}

TEST(another_tool_records_each_poll)
{
    TRACE(2, .foreign = true, .unit_ns = 1000);
    const uint64_t request = CALL(Irecv, 0, 0, .peer = 1);
    for (int time = 1000; time < 5000; time += 2)
        CALL(Test, time, time + 1, .empty = true);
    CALL(Test, 5000, 5003, .requests = {request});
    work_and_send(5000);
    EXPECT_WAITS({"wait_in_polling", {4}});
}

LOOP_TEST(a_probe_found_the_message_of_the_next_receive_unless_it_failed, 2)
{
    TRACE(2);
    FAILED(Iprobe, 10, 52);
    if (iteration)
        CALL(Iprobe, 52, 53, .empty = true);
    CALL(Recv, 53, 54, .peer = 1);
    work_and_send(50);
    if (iteration)
        EXPECT_WAITS({"wait_in_polling", {40}});
    else
        EXPECT_NO_WAITS();
}

TEST(a_matched_probe_ends_a_loop)
{
    TRACE(2);
    FAILED(Improbe, 10, 52);
    const uint64_t message = CALL(Improbe, 52, 53, .peer = 1);
    CALL(Mrecv, 53, 54, .requests = {message});
    work_and_send(50);
    EXPECT_WAITS({"wait_in_polling", {40}});
}

TEST(a_tested_send_waits_for_its_receive)
{
    TRACE(2);
    const uint64_t request = CALL(Issend, 0, 1, .peer = 1);
    FAILED(Test, 10, 52);
    CALL(Test, 52, 53, .requests = {request});
    on_rank(1);
    CALL(Recv, 50, 52, .peer = 0);
    EXPECT_WAITS({"wait_in_polling", {40}});
}

TEST(a_tested_collective_waits_for_the_last_to_start)
{
    TRACE(2);
    uint64_t request = CALL(Ibarrier, 0, 1);
    FAILED(Test, 10, 52);
    CALL(Test, 52, 53, .requests = {request});
    on_rank(1);
    request = CALL(Ibarrier, 50, 51);
    CALL(Wait, 51, 53, .requests = {request});
    EXPECT_WAITS({"wait_in_polling", {40}});
}

TEST(a_tested_epoch_waits_for_the_last_to_complete)
{
    TRACE(2);
    CALL(Win_post, 1, 2, .group = GROUP(1));
    FAILED(Win_test, 10, 52);
    CALL(Win_test, 52, 53);
    on_rank(1);
    CALL(Win_start, 5, 6, .group = GROUP(0));
    CALL(Win_complete, 50, 51);
    EXPECT_WAITS({"wait_in_polling", {40}});
}

TEST(each_success_ends_a_loop)
{
    TRACE(3);
    const uint64_t first = CALL(Irecv, 0, 0, .peer = 1), second = CALL(Irecv, 0, 0, .peer = 2);
    FAILED(Testany, 10, 32);
    CALL(Testany, 32, 33, .requests = {first});
    FAILED(Testany, 33, 71);
    CALL(Testany, 71, 72, .requests = {second});
    work_and_send(30);
    on_rank(2);
    CALL(Send, 70, 71, .peer = 0);
    ANALYZE();
    EXPECT_BY_RANK("patterns/wait_in_polling/by_late_rank", 0, 20, 37);
}

TEST(a_sleep_that_stalls_an_access_stays_its_cause)
{
    TRACE(2);
    const uint64_t request = CALL(Irecv, 0, 0, .peer = 1);
    CALL(Test, 1, 2, .empty = true);
    region("usleep", 2, 40);
    FAILED(Test, 40, 52);
    CALL(Test, 52, 53, .requests = {request});
    on_rank(1);
    CALL(Win_lock, 3, 4, .peer = 0);
    CALL(Put, 4, 5, .peer = 0);
    CALL(Win_unlock, 10, 41, .peer = 0);
    CALL(Send, 50, 51, .peer = 0);
    ANALYZE();
    EXPECT_MS("causes/usleep/direct_seconds", 30);
}
