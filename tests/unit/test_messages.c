/* Point-to-point patterns and matching. */
#include "tests/unit/outcome.h"

TEST(late_sender_ends_when_the_send_begins)
{
    TRACE(2);
    CALL(Recv, 10, 30, .peer = 1, .at = "main:7/solve:42");
    on_rank(1);
    CALL(Send, 25, 26, .peer = 0);
    EXPECT_WAITS({"late_sender", {15, 0}});
    EXPECT_BY_RANK("patterns/late_sender/by_late_rank", 0, 15);
    EXPECT_NUMBER("patterns/late_sender/instances", 1);
    EXPECT_JSON("patterns/late_sender/sites/0/path", "['main','solve','MPI_Recv']");
    EXPECT_TEXT("patterns/late_sender/sites/0/source", "solve.c:42");
    EXPECT_NUMBER("counts/messages", 1);
    EXPECT_MS("seconds/wall", 40);
    EXPECT_MS("seconds/total", 80);
    EXPECT_MS("seconds/mpi", 21);
}

TEST(an_early_or_punctual_sender_causes_no_wait)
{
    TRACE(2);
    CALL(Recv, 10, 30, .peer = 1);
    CALL(Recv, 40, 50, .peer = 1);
    on_rank(1);
    CALL(Send, 5, 6, .peer = 0);
    CALL(Send, 40, 41, .peer = 0);
    EXPECT_NO_WAITS();
    EXPECT_NUMBER("counts/messages", 2);
}

TEST(waitall_waits_once_for_its_latest_sender)
{
    TRACE(3);
    const uint64_t first = CALL(Irecv, 1, 2, .peer = 1), second = CALL(Irecv, 3, 4, .peer = 2);
    CALL(Waitall, 10, 50, .requests = {first, second});
    on_rank(1);
    const uint64_t send = CALL(Isend, 40, 41, .peer = 0);
    CALL(Wait, 45, 46, .requests = {send});
    on_rank(2);
    CALL(Send, 20, 21, .peer = 0);
    EXPECT_WAITS({"late_sender", {30}});
    EXPECT_NUMBER("patterns/late_sender/instances", 1);
    EXPECT_BY_RANK("patterns/late_sender/by_late_rank", 0, 30, 0);
}

static const struct {
    const char *name;
    bool blocks;
} completions[] = {{"MPI_Wait", true},      {"MPI_Waitany", true}, {"MPI_Waitsome", true},
                   {"MPI_Waitall", true},   {"MPI_Test", false},   {"MPI_Testany", false},
                   {"MPI_Testsome", false}, {"MPI_Testall", false}};

LOOP_TEST(waits_wait_and_tests_do_not, LENGTH_OF(completions))
{
    TRACE(2);
    const uint64_t receive = CALL(Irecv, 1, 2, .peer = 1), send = CALL(Issend, 3, 4, .peer = 1);
    write_call(&(struct call){.name = completions[iteration].name, 10, 30, .requests = {receive}});
    write_call(&(struct call){.name = completions[iteration].name, 40, 60, .requests = {send}});
    on_rank(1);
    CALL(Send, 25, 26, .peer = 0);
    CALL(Recv, 47, 48, .peer = 0);
    const bool blocks = completions[iteration].blocks;
    EXPECT_WAITS({"late_sender", {blocks ? 15 : 0}}, {"late_receiver", {blocks ? 7 : 0}});
}

TEST(late_receiver_ends_when_the_receive_is_posted)
{
    TRACE(2);
    CALL(Ssend, 10, 40, .peer = 1);
    CALL(Send, 50, 90, .peer = 1);
    on_rank(1);
    CALL(Recv, 35, 41, .peer = 0);
    const uint64_t request = CALL(Irecv, 60, 61, .peer = 0);
    CALL(Wait, 85, 91, .requests = {request});
    EXPECT_WAITS({"late_receiver", {25 + 10}});
}

TEST(a_send_that_returns_before_the_receive_did_not_wait)
{
    TRACE(2);
    CALL(Send, 10, 20, .peer = 1);
    CALL(Send, 40, 50, .peer = 1);
    on_rank(1);
    CALL(Recv, 30, 31, .peer = 0);
    CALL(Recv, 50, 51, .peer = 0);
    EXPECT_NO_WAITS();
}

TEST(buffered_and_immediate_sends_never_wait)
{
    TRACE(2);
    CALL(Bsend, 10, 20, .peer = 1);
    const uint64_t request = CALL(Isend, 30, 40, .peer = 1);
    CALL(Wait, 45, 46, .requests = {request});
    on_rank(1);
    CALL(Recv, 15, 21, .peer = 0);
    CALL(Recv, 35, 41, .peer = 0);
    EXPECT_NO_WAITS();
}

TEST(late_receiver_gets_what_late_sender_leaves)
{
    TRACE(3);
    const uint64_t receive = CALL(Irecv, 1, 2, .peer = 1), send = CALL(Issend, 3, 4, .peer = 2);
    CALL(Waitall, 10, 52, .requests = {receive, send});
    on_rank(1);
    CALL(Send, 15, 16, .peer = 0);
    on_rank(2);
    CALL(Recv, 50, 51, .peer = 0);
    EXPECT_WAITS({"late_sender", {5}}, {"late_receiver", {35}});
}

TEST(sendrecv_books_each_moment_once)
{
    TRACE(3);
    CALL(Sendrecv, 10, 41, .peer = 1, .source = 2);
    on_rank(1);
    CALL(Sendrecv, 40, 41, .peer = 2, .source = 0);
    on_rank(2);
    CALL(Sendrecv, 20, 41, .peer = 0, .source = 1);
    EXPECT_WAITS({"late_sender", {10, 0, 20}}, {"late_receiver", {20, 0, 0}});
}

TEST(wrong_order_is_a_wait_while_an_older_message_lay_ready)
{
    TRACE(3);
    CALL(Recv, 10, 31, .peer = 1);
    CALL(Recv, 32, 33, .peer = 2);
    on_rank(1);
    CALL(Send, 30, 31, .peer = 0);
    on_rank(2);
    CALL(Send, 20, 21, .peer = 0);
    EXPECT_WAITS({"late_sender", {20}}, {"wrong_order", {20}});
    EXPECT_TEXT("patterns/wrong_order/parent", "late_sender");
    EXPECT_MS("seconds/waiting", 20);
}

TEST(wrong_order_looks_past_the_next_call)
{
    TRACE(2);
    CALL(Recv, 10, 31, .peer = 1, .tag = 1);
    for (int time = 100; time < 1100; time += 10)
        CALL(Recv, time, time + 1, .peer = 1, .tag = 1);
    CALL(Recv, 2000, 2001, .peer = 1, .tag = 0);
    on_rank(1);
    CALL(Send, 5, 6, .peer = 0, .tag = 0);
    CALL(Send, 30, 31, .peer = 0, .tag = 1);
    for (int time = 95; time < 1095; time += 10)
        CALL(Send, time, time + 1, .peer = 0, .tag = 1);
    EXPECT_WAITS({"late_sender", {20}}, {"wrong_order", {20}});
}

TEST(receiving_in_the_order_of_sending_is_not_wrong)
{
    TRACE(3);
    CALL(Recv, 10, 21, .peer = 2);
    CALL(Recv, 22, 31, .peer = 1);
    on_rank(1);
    CALL(Send, 30, 31, .peer = 0);
    on_rank(2);
    CALL(Send, 20, 21, .peer = 0);
    EXPECT_WAITS({"late_sender", {10 + 8}});
}

TEST(messages_match_in_posting_order_not_completion_order)
{
    TRACE(2);
    const uint64_t first = CALL(Irecv, 1, 2, .peer = 1), second = CALL(Irecv, 3, 4, .peer = 1);
    CALL(Wait, 10, 41, .requests = {second});
    CALL(Wait, 42, 43, .requests = {first});
    on_rank(1);
    CALL(Send, 20, 21, .peer = 0);
    CALL(Send, 40, 41, .peer = 0);
    EXPECT_WAITS({"late_sender", {30}}, {"wrong_order", {30}});
}

TEST(tags_and_communicators_keep_messages_apart)
{
    TRACE(2);
    const uint32_t twin = define_comm(GROUP(0, 1));
    CALL(Recv, 10, 41, .peer = 1, .tag = 7, .comm = twin);
    CALL(Recv, 42, 43, .peer = 1, .tag = 7);
    CALL(Recv, 44, 45, .peer = 1, .tag = 8, .comm = twin);
    on_rank(1);
    CALL(Send, 1, 2, .peer = 0, .tag = 7);
    CALL(Send, 3, 4, .peer = 0, .tag = 8, .comm = twin);
    CALL(Send, 40, 41, .peer = 0, .tag = 7, .comm = twin);
    EXPECT_WAITS({"late_sender", {30}}, {"wrong_order", {30}});
}

TEST(peers_are_ranks_of_their_communicator)
{
    TRACE(4);
    const uint32_t reversed = define_comm(GROUP(3, 1));
    on_rank(1);
    CALL(Recv, 10, 30, .peer = 0, .comm = reversed);
    on_rank(3);
    CALL(Send, 22, 23, .peer = 1, .comm = reversed);
    EXPECT_WAITS({"late_sender", {0, 12}});
    EXPECT_BY_RANK("patterns/late_sender/by_late_rank", 0, 0, 0, 12);
}

TEST(peers_on_an_intercommunicator_are_in_the_remote_group)
{
    TRACE(4);
    const uint32_t bridge = define_intercomm(GROUP(0, 1), GROUP(3, 2));
    CALL(Recv, 10, 30, .peer = 0, .comm = bridge);
    on_rank(3);
    CALL(Send, 22, 23, .peer = 0, .comm = bridge);
    on_rank(2);
    CALL(Recv, 10, 30, .peer = 1, .comm = bridge);
    on_rank(1);
    CALL(Send, 15, 16, .peer = 1, .comm = bridge);
    EXPECT_WAITS({"late_sender", {12, 0, 5}});
}

TEST(cancelled_requests_and_empty_calls_are_no_messages)
{
    TRACE(2);
    const uint64_t receive = CALL(Irecv, 1, 2, .peer = 1, .cancelled = true);
    CALL(Wait, 3, 4, .requests = {receive});
    CALL(Recv, 5, 6, .empty = true);
    CALL(Recv, 10, 30, .peer = 1);
    on_rank(1);
    const uint64_t send = CALL(Isend, 1, 2, .peer = 0, .cancelled = true);
    CALL(Wait, 3, 4, .requests = {send});
    CALL(Send, 25, 26, .peer = 0);
    EXPECT_WAITS({"late_sender", {15}});
    EXPECT_NUMBER("counts/messages", 1);
}

TEST(a_send_whose_request_was_freed_still_matches)
{
    TRACE(2);
    CALL(Recv, 10, 30, .peer = 1);
    on_rank(1);
    CALL(Isend, 25, 26, .peer = 0);
    CALL(Request_free, 27, 28);
    EXPECT_WAITS({"late_sender", {15}});
}

TEST(a_rank_may_send_to_itself)
{
    TRACE(1);
    CALL(Sendrecv, 10, 20, .peer = 0, .source = 0);
    EXPECT_NO_WAITS();
    EXPECT_NUMBER("counts/messages", 1);
}

TEST(a_probe_waits_and_leaves_the_message_to_its_receive)
{
    TRACE(2);
    CALL(Recv, 3, 4, .peer = 1);
    CALL(Probe, 10, 31, .peer = 1);
    CALL(Probe, 32, 33, .peer = 1);
    CALL(Recv, 34, 35, .peer = 1);
    on_rank(1);
    CALL(Send, 1, 2, .peer = 0);
    CALL(Send, 30, 31, .peer = 0);
    EXPECT_WAITS({"wait_at_probe", {20}});
    EXPECT_NUMBER("counts/messages", 2);
}

TEST(a_probe_skips_messages_that_posted_receives_have_claimed)
{
    TRACE(2);
    const uint64_t request = CALL(Irecv, 1, 2, .peer = 1);
    CALL(Probe, 10, 41, .peer = 1);
    CALL(Wait, 42, 43, .requests = {request});
    CALL(Recv, 44, 45, .peer = 1);
    on_rank(1);
    CALL(Send, 20, 21, .peer = 0);
    CALL(Send, 40, 41, .peer = 0);
    EXPECT_WAITS({"wait_at_probe", {30}});
}

TEST(mprobe_takes_its_place_in_posting_order)
{
    TRACE(2);
    const uint64_t message = CALL(Mprobe, 10, 21, .peer = 1);
    CALL(Recv, 22, 41, .peer = 1);
    CALL(Mrecv, 42, 43, .requests = {message});
    on_rank(1);
    CALL(Send, 20, 21, .peer = 0);
    CALL(Send, 40, 41, .peer = 0);
    EXPECT_WAITS({"wait_at_probe", {10}}, {"late_sender", {18}}, {"wrong_order", {18}});
}

TEST(improbe_claims_a_message_without_waiting)
{
    TRACE(2);
    const uint64_t message = CALL(Improbe, 10, 21, .peer = 1);
    CALL(Imrecv, 22, 23);
    CALL(Wait, 24, 25, .requests = {message});
    on_rank(1);
    CALL(Send, 20, 21, .peer = 0);
    EXPECT_NO_WAITS();
    EXPECT_NUMBER("counts/messages", 1);
}

TEST(folded_polls_are_reported_by_site)
{
    TRACE(1);
    CALL(Test, 10, 50, .polls = 1000, .poll_time = 30, .at = "main:5");
    CALL(Test, 60, 70, .polls = 200, .poll_time = 4, .at = "main:5");
    CALL(Iprobe, 80, 90, .polls = 7, .poll_time = 2, .at = "main:9");
    EXPECT_NO_WAITS();
    EXPECT_NUMBER("polling/main.c:5/calls", 1200);
    EXPECT_MS("polling/main.c:5/seconds", 34);
    EXPECT_NUMBER("polling/main.c:9/calls", 7);
}

TEST(a_request_may_complete_on_another_thread)
{
    TRACE(2);
    const uint64_t request = CALL(Irecv, 1, 2, .peer = 1);
    on_thread(0, 1);
    CALL(Wait, 10, 30, .requests = {request});
    const uint64_t other = CALL(Irecv, 31, 32, .peer = 1);
    on_rank(0);
    CALL(Wait, 40, 50, .requests = {other});
    on_thread(1, 1);
    CALL(Send, 25, 26, .peer = 0);
    CALL(Send, 44, 45, .peer = 0);
    EXPECT_WAITS({"late_sender", {15 + 4}});
    EXPECT_NUMBER("ranks", 2);
}

TEST(threads_that_share_a_tag_match_in_the_order_of_their_calls)
{
    TRACE(2);
    CALL(Recv, 12, 41, .peer = 1, .at = "main:1");
    on_thread(0, 1);
    CALL(Recv, 10, 21, .peer = 1, .at = "worker:2");
    on_rank(1);
    CALL(Send, 40, 41, .peer = 0);
    on_thread(1, 1);
    CALL(Send, 20, 21, .peer = 0);
    ANALYZE();
    EXPECT_MS("patterns/late_sender/sites/worker.c:2/seconds", 10);
    EXPECT_MS("patterns/late_sender/sites/main.c:1/seconds", 28);
    EXPECT_NUMBER("counts/clock_violations", 0);
}

TEST(a_receive_that_ends_before_its_send_is_a_clock_violation)
{
    TRACE(2);
    CALL(Recv, 10, 20, .peer = 1);
    on_rank(1);
    CALL(Send, 25, 26, .peer = 0);
    EXPECT_WAITS({"late_sender", {10}});
    EXPECT_NUMBER("counts/clock_violations", 1);
}
