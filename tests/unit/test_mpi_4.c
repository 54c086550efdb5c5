/* Persistent collectives and partitioned messages, as docs/archive-format.md has them recorded. */
#include "tests/builder/state.h"
#include "tests/unit/outcome.h"

static void note_in(const char *name, int64_t time, enum tarry_note kind, int peer)
{
    enter_region(name, time);
    write_note(&(struct note){.kind = kind, .time = time, .value = 1, .peer = peer});
    leave_region(name, time + 1);
}

static void ready(int64_t time)
{
    note_in("MPI_Pready", time, NOTE_PARTITIONS_READY, 0);
}

static void poll_for_partition(int64_t from, int64_t found)
{
    CALL(Parrived, from, found, .polls = 100000, .poll_time = (found - from) / 2);
    note_in("MPI_Parrived", found, NOTE_PARTITION_ARRIVED, 1);
}

static void last_ready(int64_t time)
{
    const uint64_t request = CALL(Isend, time, time + 1, .peer = 0);
    CALL(Wait, time + 1, time + 2, .requests = {request});
}

TEST(a_poll_waits_for_the_latest_partition_before_it_and_a_wait_for_the_last)
{
    TRACE(2);
    const uint64_t request = CALL(Irecv, 0, 0, .peer = 1);
    poll_for_partition(10, 32);
    CALL(Wait, 40, 75, .requests = {request});
    on_rank(1);
    ready(15);
    ready(30);
    ready(50);
    last_ready(70);
    EXPECT_WAITS({"wait_in_polling", {20}}, {"late_sender", {30}});
    EXPECT_NUMBER("counts/messages", 1);
    EXPECT_MS("seconds/replayed_wall", number("seconds/wall") * 1000);
}

TEST(a_poll_does_not_wait_for_a_partition_of_the_next_round)
{
    TRACE(2);
    uint64_t request = CALL(Irecv, 0, 0, .peer = 1);
    poll_for_partition(10, 40);
    CALL(Wait, 42, 43, .requests = {request});
    request = CALL(Irecv, 44, 45, .peer = 1);
    poll_for_partition(50, 62);
    CALL(Wait, 80, 81, .requests = {request});
    on_rank(1);
    ready(15);
    last_ready(20);
    ready(35);
    ready(60);
    last_ready(70);
    EXPECT_WAITS({"wait_in_polling", {10 + 10}});
}

TEST(partitions_without_a_receive_are_no_messages)
{
    TRACE(2);
    poll_for_partition(10, 40);
    on_rank(1);
    ready(15);
    EXPECT_NO_WAITS();
    EXPECT_NUMBER("counts/messages", 0);
}

/* Each of the two has the other rank as its neighbour. */
static void start_neighbors(int64_t time, const uint32_t comms[2], uint32_t other)
{
    enter_region("MPI_Startall", time);
    for (int i = 0; i < 2; i++) {
        OTF2_AttributeList_AddCommRef(builder.attributes, ATTRIBUTE_COMM, comms[i]);
        OTF2_AttributeList_AddGroupRef(builder.attributes, ATTRIBUTE_SOURCES, group_id(other));
        OTF2_AttributeList_AddGroupRef(builder.attributes, ATTRIBUTE_DESTINATIONS, group_id(other));
        WRITE_EVENT(NonBlockingCollectiveRequest, builder.attributes, ticks(time), comms[i]);
    }
    leave_region("MPI_Startall", time + 1);
}

static void wait_for_neighbors(int64_t enter, int64_t leave, uint32_t comm)
{
    enter_region("MPI_Wait", enter);
    WRITE_EVENT(NonBlockingCollectiveComplete, NULL, ticks(leave), OTF2_COLLECTIVE_OP_ALLGATHER, comm,
                OTF2_COLLECTIVE_ROOT_NONE, 4, 4, comm);
    leave_region("MPI_Wait", leave);
}

TEST(one_call_starts_several_neighborhood_collectives)
{
    TRACE(2);
    const uint32_t comms[] = {define_comm(GROUP(0, 1)), define_comm(GROUP(0, 1))};
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        start_neighbors(rank ? 40 : 10, comms, GROUP(1 - rank));
        wait_for_neighbors(rank ? 41 : 15, 45, comms[0]);
        wait_for_neighbors(46, 47, comms[1]);
    }
    EXPECT_WAITS({"wait_at_nonblocking_collective", {25}});
    EXPECT_NUMBER("counts/collectives", 2);
}

static void make_persistent(const char *name, int64_t enter, int64_t leave)
{
    enter_region(name, enter);
    WRITE_EVENT(MpiCollectiveEnd, NULL, ticks(leave), OTF2_COLLECTIVE_OP_CREATE_HANDLE, 0,
                OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    leave_region(name, leave);
}

LOOP_TEST(making_a_persistent_collective_waits_only_if_it_outlasts_the_last_member, 2)
{
    const char *name = iteration ? "MPIX_Allreduce_init" : "MPI_Allreduce_init";
    TRACE(2);
    make_persistent(name, 10, 15);
    make_persistent(name, 20, 45);
    on_rank(1);
    make_persistent(name, 30, 31);
    make_persistent(name, 40, 45);
    EXPECT_WAITS({"wait_at_comm_create", {20}});
}
