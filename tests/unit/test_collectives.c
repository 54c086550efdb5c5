/* Collective patterns. */
#include "tests/unit/outcome.h"

/* Every rank makes the call, entering at its own time and leaving at `leave`. */
#define ALL_ENTER(call, ...) \
    all_enter(call, (const int[]){__VA_ARGS__}, LENGTH_OF(((const int[]){__VA_ARGS__})))

static void all_enter(struct call call, const int *enters, size_t ranks)
{
    for (size_t rank = 0; rank < ranks; rank++) {
        on_rank((int)rank);
        call.enter = enters[rank];
        write_call(&call);
    }
}

static struct call named(const char *name, int leave, int root)
{
    return (struct call){.name = name, .leave = leave, .root = root};
}

TEST(a_barrier_waits_for_the_last_and_completes_after_the_first_out)
{
    TRACE(3);
    CALL(Barrier, 10, 42);
    on_rank(1);
    CALL(Barrier, 40, 45);
    on_rank(2);
    CALL(Barrier, 25, 49);
    EXPECT_WAITS({"wait_at_barrier", {30, 0, 15}}, {"barrier_completion", {0, 3, 7}});
    EXPECT_MS("seconds/waiting", 45);
    EXPECT_NUMBER("counts/collectives", 1);
    EXPECT_NUMBER("patterns/wait_at_barrier/instances", 2);
    EXPECT_BY_RANK("patterns/wait_at_barrier/by_late_rank", 0, 45, 0);
}

TEST(a_barrier_left_before_the_last_enters_books_no_more_than_the_call)
{
    TRACE(2);
    CALL(Barrier, 10, 20);
    on_rank(1);
    CALL(Barrier, 25, 27);
    EXPECT_WAITS({"wait_at_barrier", {10, 0}}, {"barrier_completion", {0, 2}});
    ck_assert_double_ge(number("counts/clock_violations"), 1);
}

static const char *const all_to_all[] = {"MPI_Allreduce",      "MPI_Allgather",           "MPI_Allgatherv",
                                         "MPI_Alltoall",       "MPI_Alltoallv",           "MPI_Alltoallw",
                                         "MPI_Reduce_scatter", "MPI_Reduce_scatter_block"};

LOOP_TEST(all_to_all_collectives_wait_for_the_last, LENGTH_OF(all_to_all))
{
    TRACE(3);
    ALL_ENTER(named(all_to_all[iteration], 42, 0), 10, 40);
    on_rank(2);
    write_call(&(struct call){.name = all_to_all[iteration], 25, 46});
    EXPECT_WAITS({"wait_at_nxn", {30, 0, 15}}, {"nxn_completion", {0, 0, 4}});
    EXPECT_MS("seconds/waiting", 45);
}

TEST(a_sparse_alltoallv_waits_only_for_those_who_send)
{
    TRACE(4);
    CALL(Alltoallv, 10, 31);
    on_rank(1);
    CALL(Alltoallv, 30, 33);
    on_rank(2);
    CALL(Alltoallv, 5, 32, .receives_nothing = true);
    on_rank(3);
    CALL(Alltoallv, 50, 51, .sends_nothing = true);
    EXPECT_WAITS({"wait_at_nxn", {20}}, {"nxn_completion", {0}});
    EXPECT_NUMBER("counts/clock_violations", 0);
}

static const char *const from_root[] = {"MPI_Bcast", "MPI_Scatter", "MPI_Scatterv"};

LOOP_TEST(receivers_wait_for_the_root_alone, LENGTH_OF(from_root))
{
    TRACE(4);
    ALL_ENTER(named(from_root[iteration], 60, 2), 10, 25, 30, 50);
    EXPECT_WAITS({"late_broadcast", {20, 5, 0, 0}});
    EXPECT_BY_RANK("patterns/late_broadcast/by_late_rank", 0, 0, 25, 0);
}

TEST(a_member_that_gets_nothing_does_not_wait_for_the_root)
{
    TRACE(2);
    CALL(Scatterv, 10, 40, .root = 1, .receives_nothing = true);
    on_rank(1);
    CALL(Scatterv, 30, 40, .root = 1);
    EXPECT_NO_WAITS();
}

static const char *const to_root[] = {"MPI_Reduce", "MPI_Gather", "MPI_Gatherv"};

LOOP_TEST(only_the_root_waits_for_the_senders, LENGTH_OF(to_root))
{
    TRACE(4);
    ALL_ENTER(named(to_root[iteration], 60, 1), 5, 10, 40);
    on_rank(3);
    write_call(&(struct call){.name = to_root[iteration], 50, 51, .root = 1, .sends_nothing = true});
    EXPECT_WAITS({"early_reduce", {0, 30}});
}

TEST(a_late_root_of_a_reduction_waits_for_nobody)
{
    TRACE(3);
    ALL_ENTER(named("MPI_Reduce", 60, 0), 50, 10, 20);
    EXPECT_NO_WAITS();
}

LOOP_TEST(a_scan_waits_for_lower_ranks_only, 2)
{
    TRACE(4);
    ALL_ENTER(named(iteration ? "MPI_Exscan" : "MPI_Scan", 60, 0), 20, 30, 10, 50);
    EXPECT_WAITS({"early_scan", {0, 0, 20, 0}});
    EXPECT_BY_RANK("patterns/early_scan/by_late_rank", 0, 20, 0, 0);
}

TEST(roots_and_scan_order_follow_the_communicator)
{
    TRACE(3);
    const uint32_t reversed = define_comm(GROUP(2, 1, 0));
    ALL_ENTER(((struct call){.name = "MPI_Scan", .leave = 40, .comm = reversed}), 10, 30, 20);
    ALL_ENTER(((struct call){.name = "MPI_Bcast", .leave = 90, .comm = reversed, .root = 0}), 50, 80, 70);
    EXPECT_WAITS({"early_scan", {20}}, {"late_broadcast", {20}});
}

TEST(each_communicator_counts_its_own_instances)
{
    TRACE(4);
    const uint32_t halves[] = {define_comm(GROUP(0, 2)), define_comm(GROUP(1, 3))};
    for (int rank = 0; rank < 4; rank++) {
        on_rank(rank);
        CALL(Barrier, 10 + rank * rank, 20, .comm = halves[rank % 2]);
        if (rank % 2)
            CALL(Barrier, 30 - rank, 30, .comm = halves[1]);
        CALL(Allreduce, 40 + rank, 50);
    }
    EXPECT_WAITS({"wait_at_barrier", {4, 8, 0, 2}}, {"wait_at_nxn", {3, 2, 1, 0}});
    EXPECT_NUMBER("counts/collectives", 4);
}

static const char *const creators[] = {"MPI_Comm_dup", "MPI_Comm_split", "MPI_Cart_create",
                                       "MPI_Comm_create_group"};

LOOP_TEST(making_a_communicator_waits_like_a_barrier, LENGTH_OF(creators))
{
    TRACE(3);
    ALL_ENTER(named(creators[iteration], 45, 0), 10, 40, 25);
    ALL_ENTER(named("MPI_Comm_free", 70, 0), 50, 60, 65);
    EXPECT_WAITS({"wait_at_comm_create", {30, 0, 15}});
}

static const char *const file_calls[] = {"MPI_File_open", "MPI_File_write_all", "MPI_File_read_at_all",
                                         "MPI_File_close"};

LOOP_TEST(collective_io_waits_only_when_it_synchronized, LENGTH_OF(file_calls))
{
    TRACE(2);
    struct call call = {.name = file_calls[iteration], .leave = 45, .comm = define_comm(GROUP(0, 1))};
    ALL_ENTER(call, 10, 40);
    call.leave = 60;
    ALL_ENTER(call, 50);
    on_rank(1);
    write_call(&(struct call){.name = call.name, 70, 80, .comm = call.comm});
    EXPECT_WAITS({"wait_at_collective_io", {30}});
    EXPECT_NUMBER("counts/clock_violations", 0);
}

TEST(finalize_waits_for_the_last_rank_while_it_lasts)
{
    TRACE(3);
    ALL_ENTER(named("MPI_Finalize", 60, 0), 10, 50);
    on_rank(2);
    CALL(Finalize, 20, 25);
    EXPECT_WAITS({"wait_at_finalize", {40, 0, 5}});
    EXPECT_MS("seconds/wall", 50);
}

static const struct {
    const char *name;
    double waits[3];
} started[] = {
    {"MPI_Ibarrier", {28, 18, 0}}, {"MPI_Iallreduce", {28, 18, 0}}, {"MPI_Comm_idup", {28, 18, 0}},
    {"MPI_Ibcast", {8, 0, 0}},     {"MPI_Ireduce", {0, 18, 0}},     {"MPI_Iscan", {0, 0, 0}},
};

LOOP_TEST(a_wait_follows_the_rule_of_the_blocking_form, LENGTH_OF(started))
{
    TRACE(3);
    const int starts[] = {10, 20, 40};
    for (int rank = 0; rank < 3; rank++) {
        on_rank(rank);
        const uint64_t request = write_call(
            &(struct call){.name = started[iteration].name, starts[rank], starts[rank] + 1, .root = 1});
        CALL(Wait, rank == 2 ? 70 : starts[rank] + 2, rank == 2 ? 71 : 45, .requests = {request});
    }
    const double *waits = started[iteration].waits;
    EXPECT_WAITS({"wait_at_nonblocking_collective", {waits[0], waits[1], waits[2]}});
}

TEST(testing_a_collective_is_no_wait)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        const uint64_t request = CALL(Ibarrier, 10 + 10 * rank, 11 + 10 * rank);
        CALL(Test, 12 + 10 * rank, 30, .requests = {request});
    }
    EXPECT_NO_WAITS();
}

LOOP_TEST(collectives_match_by_start_not_by_completion, 2)
{
    TRACE(2, .foreign = iteration);
    uint64_t first = CALL(Ibarrier, 1, 2), second = CALL(Ibarrier, 3, 4);
    CALL(Wait, 10, 41, .requests = {second});
    CALL(Wait, 42, 43, .requests = {first});
    CALL(Barrier, 50, 61);
    on_rank(1);
    first = CALL(Ibarrier, 20, 21);
    second = CALL(Ibarrier, 40, 41);
    CALL(Barrier, 60, 61);
    CALL(Waitall, 70, 71, .requests = {first, second});
    EXPECT_WAITS({"wait_at_nonblocking_collective", {30}}, {"wait_at_barrier", {10}});
}

TEST(a_collective_gets_what_messages_leave_of_a_waitall)
{
    TRACE(2);
    const uint64_t receive = CALL(Irecv, 1, 2, .peer = 1), barrier = CALL(Ibarrier, 3, 4);
    CALL(Waitall, 10, 45, .requests = {receive, barrier});
    on_rank(1);
    CALL(Send, 22, 23, .peer = 0);
    const uint64_t late = CALL(Ibarrier, 40, 41);
    CALL(Wait, 42, 45, .requests = {late});
    EXPECT_WAITS({"late_sender", {12}}, {"wait_at_nonblocking_collective", {18}});
}

/* Data flows from each rank to the next, so the very late last rank holds up nobody. */
LOOP_TEST(neighborhood_collectives_wait_for_in_neighbors_only, 2)
{
    TRACE(4);
    const int enters[] = {20, 10, 5, 50};
    for (int rank = 0; rank < 4; rank++) {
        on_rank(rank);
        const uint64_t request =
            write_call(&(struct call){.name = iteration ? "MPI_Ineighbor_alltoall" : "MPI_Neighbor_alltoall",
                                      enters[rank],
                                      iteration ? enters[rank] : 60,
                                      .group = rank > 0 ? GROUP(rank - 1) : 0,
                                      .destinations = rank < 3 ? GROUP(rank + 1) : 0});
        if (request)
            CALL(Wait, enters[rank], 60, .requests = {request});
    }
    EXPECT_WAITS(
        {iteration ? "wait_at_nonblocking_collective" : "wait_at_neighbor_collective", {0, 10, 5, 0}});
}

TEST(a_neighborhood_collective_waits_for_its_latest_source)
{
    TRACE(3);
    CALL(Neighbor_allgather, 10, 45, .group = GROUP(1, 2));
    for (int rank = 1; rank < 3; rank++) {
        on_rank(rank);
        CALL(Neighbor_allgather, 20L * rank, 45, .destinations = GROUP(0));
    }
    ALL_ENTER(named("MPI_Barrier", 60, 0), 50, 52, 55);
    EXPECT_WAITS({"wait_at_neighbor_collective", {30}}, {"wait_at_barrier", {5, 3}});
}

LOOP_TEST(members_of_an_intercommunicator_wait_for_the_remote_group, 2)
{
    TRACE(4);
    const uint32_t bridge = define_intercomm(GROUP(0, 1), GROUP(2, 3));
    const char *name = iteration ? "MPI_Allreduce" : "MPI_Barrier";
    ALL_ENTER(((struct call){.name = name, .leave = 45, .comm = bridge}), 10, 40, 20, 25);
    EXPECT_WAITS({iteration ? "wait_at_nxn" : "wait_at_barrier", {15, 0, 20, 15}});
    EXPECT_NUMBER("counts/collectives", 1);
}

TEST(rooted_collectives_cross_an_intercommunicator)
{
    TRACE(4);
    const uint32_t bridge = define_intercomm(GROUP(0, 1), GROUP(2, 3));
    const int roots[] = {ROOT_NEAR, ROOT_HERE, 1, 1}, broadcasts[] = {5, 30, 10, 20},
              reductions[] = {90, 50, 60, 70};
    for (int rank = 0; rank < 4; rank++) {
        on_rank(rank);
        CALL(Bcast, broadcasts[rank], 40, .comm = bridge, .root = roots[rank]);
        CALL(Reduce, reductions[rank], 95, .comm = bridge, .root = roots[rank]);
    }
    EXPECT_WAITS({"late_broadcast", {0, 0, 20, 10}}, {"early_reduce", {0, 20}});
}

TEST(a_collective_may_run_on_any_thread)
{
    TRACE(2);
    CALL(Barrier, 50, 56);
    on_thread(0, 1);
    CALL(Barrier, 10, 31);
    on_rank(1);
    CALL(Barrier, 30, 31);
    CALL(Barrier, 55, 56);
    EXPECT_WAITS({"wait_at_barrier", {20 + 5}});
}
