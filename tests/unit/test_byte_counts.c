/* The values are those of Score-P's conventions, worked out for rank 1 of 4. */
#include "recorder/mpi/bytes.h"
#include "tests/unit/unit.h"

enum { RANK = 1, SIZE = 4, REMOTE_SIZE = 3 };

/* Stands in for MPI, and fails on the datatype that marks what MPI would ignore. */
uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    ck_assert(type != MPI_DATATYPE_NULL);
    return (uint64_t)count * (type == MPI_DOUBLE ? 8 : 4);
}

static const int counts[SIZE] = {1, 2, 3, 4};
static const int *const rising = counts;

#define INTS EQUAL(5, MPI_INT)          /* 20 bytes each */
#define DOUBLES EQUAL(3, MPI_DOUBLE)    /* 24 bytes each */
#define RISING VARYING(rising, MPI_INT) /* 4, 8, 12 and 16 bytes */
#define IGNORED EQUAL(7, MPI_DATATYPE_NULL)

#define EXPECT_ON(remote_size, operation, root, in_place, send, receive, bytes_sent, bytes_received)         \
    expect(&(struct collective){OTF2_COLLECTIVE_OP_##operation, root, in_place, send, receive}, remote_size, \
           bytes_sent, bytes_received, __LINE__)

static void expect(const struct collective *collective, int remote_size, uint64_t sent, uint64_t received,
                   int line)
{
    const struct traffic traffic = collective_traffic(collective, RANK, SIZE, remote_size);
    ck_assert_msg(traffic.sent == sent && traffic.received == received, "line %d: sent %ju, received %ju",
                  line, (uintmax_t)traffic.sent, (uintmax_t)traffic.received);
}

#define EXPECT(operation, root, in_place, send, receive, sent, received) \
    EXPECT_ON(0, operation, root, in_place, send, receive, sent, received)

TEST(one_to_all)
{
    EXPECT(BARRIER, 0, false, IGNORED, IGNORED, 0, 0);
    EXPECT(BCAST, RANK, false, INTS, INTS, 80, 20);
    EXPECT(BCAST, 0, false, INTS, INTS, 0, 20);
    EXPECT(SCATTER, RANK, false, INTS, DOUBLES, 80, 24);
    EXPECT(SCATTER, RANK, true, INTS, IGNORED, 60, 0);
    EXPECT(SCATTER, 0, false, IGNORED, DOUBLES, 0, 24);
    EXPECT(SCATTERV, RANK, false, RISING, DOUBLES, 40, 24);
    EXPECT(SCATTERV, RANK, true, RISING, IGNORED, 32, 0);
    EXPECT(SCATTERV, 0, false, IGNORED, DOUBLES, 0, 24);
}

TEST(all_to_one)
{
    EXPECT(REDUCE, RANK, false, INTS, INTS, 20, 80);
    EXPECT(REDUCE, RANK, true, INTS, INTS, 0, 60);
    EXPECT(REDUCE, 0, false, INTS, INTS, 20, 0);
    EXPECT(GATHER, RANK, false, DOUBLES, INTS, 24, 80);
    EXPECT(GATHER, RANK, true, IGNORED, INTS, 0, 60);
    EXPECT(GATHER, 0, false, DOUBLES, IGNORED, 24, 0);
    EXPECT(GATHERV, RANK, false, DOUBLES, RISING, 24, 40);
    EXPECT(GATHERV, RANK, true, IGNORED, RISING, 0, 32);
    EXPECT(GATHERV, 0, false, DOUBLES, IGNORED, 24, 0);
}

TEST(all_to_all)
{
    const MPI_Datatype types[SIZE] = {MPI_INT, MPI_DOUBLE, MPI_INT, MPI_DOUBLE};
    EXPECT(ALLREDUCE, 0, false, INTS, INTS, 80, 80);
    EXPECT(ALLREDUCE, 0, true, INTS, INTS, 60, 60);
    EXPECT(ALLGATHER, 0, false, DOUBLES, INTS, 96, 80);
    EXPECT(ALLGATHER, 0, true, IGNORED, INTS, 60, 60);
    EXPECT(ALLGATHERV, 0, false, DOUBLES, RISING, 96, 40);
    EXPECT(ALLGATHERV, 0, true, IGNORED, RISING, 24, 32);
    EXPECT(ALLTOALL, 0, false, DOUBLES, INTS, 96, 80);
    EXPECT(ALLTOALL, 0, true, IGNORED, INTS, 60, 60);
    EXPECT(ALLTOALLV, 0, false, VARYING(rising, MPI_DOUBLE), RISING, 80, 40);
    EXPECT(ALLTOALLV, 0, true, IGNORED, RISING, 32, 32);
    EXPECT(ALLTOALLW, 0, false, MIXED(rising, types), MIXED(rising, types), 64, 64);
    EXPECT(ALLTOALLW, 0, true, IGNORED, MIXED(rising, types), 48, 48);
    EXPECT(REDUCE_SCATTER, 0, false, RISING, RISING, 40, 32);
    EXPECT(REDUCE_SCATTER, 0, true, RISING, RISING, 32, 24);
    EXPECT(REDUCE_SCATTER_BLOCK, 0, false, INTS, INTS, 80, 80);
    EXPECT(REDUCE_SCATTER_BLOCK, 0, true, INTS, INTS, 60, 60);
}

TEST(scans)
{
    EXPECT(SCAN, 0, false, INTS, INTS, 60, 40);
    EXPECT(SCAN, 0, true, INTS, INTS, 40, 20);
    EXPECT(EXSCAN, 0, false, INTS, INTS, 40, 20);
    EXPECT(EXSCAN, 0, true, INTS, INTS, 40, 20);
}

TEST(an_inter_communicator_counts_the_remote_group)
{
    EXPECT_ON(REMOTE_SIZE, BCAST, MPI_ROOT, false, INTS, INTS, 60, 0);
    EXPECT_ON(REMOTE_SIZE, BCAST, MPI_PROC_NULL, false, IGNORED, IGNORED, 0, 0);
    EXPECT_ON(REMOTE_SIZE, BCAST, RANK, false, INTS, INTS, 0, 20);
    EXPECT_ON(REMOTE_SIZE, GATHERV, MPI_ROOT, false, IGNORED, RISING, 0, 24);
    EXPECT_ON(REMOTE_SIZE, GATHERV, RANK, false, DOUBLES, IGNORED, 24, 0);
    EXPECT_ON(REMOTE_SIZE, ALLGATHER, 0, false, DOUBLES, INTS, 72, 60);
    EXPECT_ON(REMOTE_SIZE, REDUCE_SCATTER, 0, false, RISING, RISING, 40, 24);
}

TEST(large_counts_do_not_overflow)
{
    const MPI_Count large[SIZE] = {1, (MPI_Count)1 << 32, 1, 1};
    const MPI_Count *each = large;
    EXPECT(GATHERV, RANK, false, INTS, VARYING(each, MPI_INT), 20, (UINT64_C(4) << 32) + 12);
    EXPECT(ALLREDUCE, 0, false, INTS, EQUAL(1 << 30, MPI_DOUBLE), UINT64_C(32) << 30, UINT64_C(32) << 30);
}

TEST(neighbourhoods_count_each_direction_by_its_degree)
{
    const struct collective collective = {OTF2_COLLECTIVE_OP_ALLTOALLV, 0, false, INTS, RISING};
    ck_assert_uint_eq(neighbor_traffic(&collective, 3, 2).sent, 40);
    ck_assert_uint_eq(neighbor_traffic(&collective, 3, 2).received, 24);
    ck_assert_uint_eq(neighbor_traffic(&(struct collective){.send = IGNORED, .receive = INTS}, 1, 0).sent, 0);
}
