/* every_call SCENARIO...: makes each kind of MPI call on 4 ranks, and checks what it computes. An
 * MPI_Type_commit separates the scenarios. */
#include "tests/programs/scenario.h"

#define WORLD MPI_COMM_WORLD

enum { RANKS = 4, SHARED_HANDLE_SENDS = 3000 };

static int me, peer, out[64], in[64];

static void send_modes(void)
{
    static char space[4096];
    MPI_Request requests[8];
    MPI_Buffer_attach(space, sizeof space);
    for (int tag = 0; tag < 8; tag++)
        MPI_Irecv(&in[(size_t)tag * 8], 8, MPI_INT, tag % 2 ? peer : MPI_ANY_SOURCE, tag, WORLD,
                  &requests[tag]);
    MPI_Barrier(WORLD);
    MPI_Request sends[4];
    MPI_Send(out, 1, MPI_INT, peer, 0, WORLD);
    MPI_Bsend(out, 2, MPI_INT, peer, 1, WORLD);
    MPI_Rsend(out, 3, MPI_INT, peer, 2, WORLD);
    MPI_Ssend(out, 4, MPI_INT, peer, 3, WORLD);
    MPI_Isend(out, 5, MPI_INT, peer, 4, WORLD, &sends[0]);
    MPI_Ibsend(out, 6, MPI_INT, peer, 5, WORLD, &sends[1]);
    MPI_Irsend(out, 7, MPI_INT, peer, 6, WORLD, &sends[2]);
    MPI_Issend(out, 8, MPI_INT, peer, 7, WORLD, &sends[3]);
    MPI_Waitall(4, sends, MPI_STATUSES_IGNORE);

    int flag = 0, index, count = 0, indices[2];
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Waitany(2, &requests[0], &index, MPI_STATUS_IGNORE);
    MPI_Waitsome(2, &requests[1], &count, indices, MPI_STATUSES_IGNORE);
    REQUIRE(index == 1 && count == 1);
    for (flag = 0; !flag;)
        MPI_Test(&requests[3], &flag, MPI_STATUS_IGNORE);
    for (flag = 0; !flag;)
        MPI_Testany(2, &requests[3], &index, &flag, MPI_STATUS_IGNORE);
    for (count = 0; !count;)
        MPI_Testsome(2, &requests[4], &count, indices, MPI_STATUSES_IGNORE);
    for (flag = 0; !flag;)
        MPI_Testall(8, requests, &flag, MPI_STATUSES_IGNORE);
    void *detached;
    MPI_Buffer_detach(&detached, &count);
    REQUIRE(in[56] == peer);
}

static void persistent(void)
{
    MPI_Request requests[2];
    MPI_Recv_init(in, 2, MPI_INT, peer, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Ssend_init(out, 2, MPI_INT, peer, 9, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Start(&requests[0]);
    MPI_Start(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void no_messages(void)
{
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Message message;
    MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Isend(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    MPI_Irecv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 1, MPI_INT, peer, 99, WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void exchanges(void)
{
    MPI_Request request;
    MPI_Message message;
    MPI_Sendrecv(out, 1, MPI_INT, peer, 1, in, 2, MPI_INT, peer, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, 3, MPI_INT, peer, 2, peer, 2, WORLD, MPI_STATUS_IGNORE);
    REQUIRE(in[0] == me);
    for (int tag = 3; tag <= 5; tag++) {
        MPI_Isend(out, 1, MPI_INT, peer, tag, WORLD, &request);
        MPI_Request_free(&request);
    }
    MPI_Probe(peer, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in, 1, MPI_INT, peer, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(peer, 4, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (int flag = 0; !flag;)
        MPI_Improbe(peer, 5, WORLD, &flag, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, 1, MPI_INT, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void mpi_4(void)
{
#if HAS_ISENDRECV
    MPI_Request request;
    MPI_Comm copy;
    MPI_Comm_idup_with_info(WORLD, MPI_INFO_NULL, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Isendrecv(out, 1, MPI_INT, peer, 1, in, 1, MPI_INT, peer, 1, copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
#endif
}

static void asked_for_status(void)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(in, 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Send(out, 2, MPI_INT, peer, 7, WORLD);
    for (int done = 0; !done;)
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, &status);
    REQUIRE(status.MPI_TAG == 7);
}

static void large_counts(void)
{
#if MPI_VERSION >= 4
    MPI_Request request;
    MPI_Gather_init_c(out, 3, MPI_INT, in, 3, MPI_INT, 1, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    MPI_Allgatherv_c(out, 2, MPI_INT, in, (MPI_Count[]){2, 2, 2, 2}, (MPI_Aint[]){0, 2, 4, 6}, MPI_INT,
                     WORLD);
#endif
}

/* MPICH aborts in these, unless their arguments are bad. */
static void unfollowed(void)
{
#ifdef MPICH
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int i = 0; i < 2; i++)
        REQUIRE(MPIX_Comm_agree(MPI_COMM_NULL, &(int){1}) != MPI_SUCCESS);
    if (me == 2)
        REQUIRE(MPIX_Comm_shrink(MPI_COMM_NULL, &(MPI_Comm){MPI_COMM_NULL}) != MPI_SUCCESS);
#endif
}

static void many_requests(void)
{
    static MPI_Request requests[2 * SHARED_HANDLE_SENDS];
    for (int i = 0; i < SHARED_HANDLE_SENDS; i++)
        MPI_Irecv(NULL, 0, MPI_INT, peer, i, WORLD, &requests[i]);
    for (int i = 0; i < SHARED_HANDLE_SENDS; i++)
        MPI_Isend(NULL, 0, MPI_INT, peer, i, WORLD, &requests[SHARED_HANDLE_SENDS + i]);
    MPI_Waitall(2 * SHARED_HANDLE_SENDS, requests, MPI_STATUSES_IGNORE);
}

static void failures(void)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    REQUIRE(MPI_Send(out, 1, MPI_INT, 99, 0, comm) != MPI_SUCCESS);
    REQUIRE(MPI_Send(out, 1, MPI_DATATYPE_NULL, peer, 0, comm) != MPI_SUCCESS);
    REQUIRE(MPI_Irecv(in, -1, MPI_INT, peer, 0, comm, &request) != MPI_SUCCESS);
    REQUIRE(MPI_Bcast(out, 1, MPI_INT, 99, comm) != MPI_SUCCESS);
    /* A truncated message is still taken, and so must keep its place. */
    MPI_Send(out, 2, MPI_INT, peer, 1, comm);
    MPI_Send(out, 2, MPI_INT, peer, 2, comm);
    REQUIRE(MPI_Recv(in, 1, MPI_INT, peer, 1, comm, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Irecv(in, 1, MPI_INT, peer, 2, comm, &request);
    REQUIRE(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    errno = EDOM;
    MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, comm);
    REQUIRE(errno == EDOM);
    MPI_Comm_free(&comm);
}

static void collectives(void)
{
    const int counts[RANKS] = {1, 2, 3, 4}, twos[RANKS] = {2, 2, 2, 2}, at[RANKS] = {0, 8, 16, 24};
    const MPI_Datatype types[RANKS] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
    MPI_Request request;
    MPI_Bcast(out, 1, MPI_INT, 1, WORLD);
    MPI_Scatter(out, 1, MPI_INT, in, 1, MPI_INT, 1, WORLD);
    MPI_Scatterv(out, counts, at, MPI_INT, in, counts[me], MPI_INT, 1, WORLD);
    MPI_Reduce(me == 1 ? MPI_IN_PLACE : out, in, 1, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Gather(me == 1 ? MPI_IN_PLACE : out, 1, me == 1 ? MPI_DATATYPE_NULL : MPI_INT, in, 1, MPI_INT, 1,
               WORLD);
    MPI_Gatherv(out, counts[me], MPI_INT, in, me == 1 ? counts : NULL, at, MPI_INT, 1, WORLD);
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, MPI_INT, WORLD);
    MPI_Allgatherv(out, counts[me], MPI_INT, in, counts, at, MPI_INT, WORLD);
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, in, twos, at, MPI_INT, WORLD);
    MPI_Alltoallw(out, twos, at, types, in, twos, at, types, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Ibcast(out, 2, MPI_INT, 3, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The barrier shows which communicator the recorder takes the handle for. */
static void use_and_free(MPI_Comm *comm)
{
    if (*comm == MPI_COMM_NULL)
        return;
    MPI_Barrier(*comm);
    MPI_Comm_free(comm);
}

static void communicators(void)
{
    MPI_Comm comm, part;
    MPI_Group world, some;
    MPI_Request request;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){3, 1}, &some);
    MPI_Comm_dup(WORLD, &comm);
    use_and_free(&comm);
    MPI_Comm_dup(WORLD, &comm);
    use_and_free(&comm);
    MPI_Comm_split(WORLD, me ? 0 : MPI_UNDEFINED, -me, &comm);
    use_and_free(&comm);
    MPI_Comm_create(WORLD, some, &comm);
    use_and_free(&comm);
    if (me % 2)
        MPI_Comm_create_group(WORLD, some, 5, &comm);
    use_and_free(&comm);
    MPI_Comm_idup(WORLD, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use_and_free(&comm);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    use_and_free(&comm);
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &comm);
    MPI_Cart_sub(comm, (int[]){1, 0}, &part);
    use_and_free(&part);
    use_and_free(&comm);
    MPI_Barrier(MPI_COMM_SELF);
    MPI_Group_free(&some);
    MPI_Group_free(&world);
}

static void neighbours(void)
{
    MPI_Comm line, ring, graph;
    MPI_Request request;
    MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){0}, 0, &line);
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, line);
    MPI_Dist_graph_create_adjacent(WORLD, 1, (int[]){(me + 3) % RANKS}, (int[]){1}, 1,
                                   (int[]){(me + 1) % RANKS}, (int[]){1}, MPI_INFO_NULL, 0, &ring);
    MPI_Ineighbor_alltoall(out, 2, MPI_INT, in, 2, MPI_INT, ring, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Graph_create(WORLD, RANKS, (int[]){3, 4, 5, 6}, (int[]){3, 2, 1, 0, 0, 0}, 0, &graph);
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, graph);
    MPI_Comm_free(&line);
    MPI_Comm_free(&ring);
    MPI_Comm_free(&graph);
}

static void two_groups(void)
{
    MPI_Comm half, inter, copy, merged;
    MPI_Comm_split(WORLD, me % 2, me, &half);
    MPI_Intercomm_create(half, 0, WORLD, !(me % 2), 7, &inter);
    MPI_Comm_dup(inter, &copy);
    MPI_Sendrecv(out, 1, MPI_INT, me / 2, 0, in, 1, MPI_INT, me / 2, 0, copy, MPI_STATUS_IGNORE);
    MPI_Bcast(out, 1, MPI_INT, me % 2 ? 1 : me ? MPI_ROOT : MPI_PROC_NULL, copy);
    MPI_Intercomm_merge(inter, !(me % 2), &merged);
    use_and_free(&merged);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

static void one_sided(void)
{
    int *memory, flag = 0;
    MPI_Win win;
    MPI_Group world, partner;
    MPI_Request request;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &partner);
    MPI_Win_allocate(sizeof in, sizeof *in, MPI_INFO_NULL, WORLD, &memory, &win);
    MPI_Win_fence(0, win);
    MPI_Put(out, 1, MPI_INT, peer, 0, 1, MPI_INT, win);
    MPI_Put(out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_post(partner, 0, win);
    MPI_Win_start(partner, 0, win);
    MPI_Get(in, 2, MPI_INT, peer, 0, 2, MPI_INT, win);
    MPI_Win_complete(win);
    while (!flag)
        MPI_Win_test(win, &flag);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    MPI_Accumulate(out, 3, MPI_INT, peer, 0, 3, MPI_INT, MPI_SUM, win);
    MPI_Win_unlock(peer, win);
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, win);
    MPI_Fetch_and_op(NULL, in, MPI_INT, peer, 0, MPI_NO_OP, win);
    MPI_Win_flush_local(peer, win);
    MPI_Win_flush_all(win);
    MPI_Rget(in, 4, MPI_INT, peer, 0, 4, MPI_INT, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Group_free(&partner);
    MPI_Group_free(&world);
}

static void files(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, (MPI_Offset)me * 8, out, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_File_read_at(file, 24, in, 5, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 0, in, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_at_all_begin(file, 0, in, 3, MPI_INT);
    MPI_File_read_at_all_end(file, in, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(send_modes),
                                                SCENARIO(persistent),
                                                SCENARIO(no_messages),
                                                SCENARIO(exchanges),
                                                SCENARIO(failures),
                                                SCENARIO(collectives),
                                                SCENARIO(communicators),
                                                SCENARIO(neighbours),
                                                SCENARIO(two_groups),
                                                SCENARIO(one_sided),
                                                SCENARIO(files),
                                                SCENARIO(many_requests),
                                                SCENARIO(mpi_4),
                                                SCENARIO(large_counts),
                                                SCENARIO(asked_for_status),
                                                SCENARIO(unfollowed),
                                                {0}};
    MPI_Init(&argc, &argv);
    me = world_rank();
    peer = me ^ 1;
    REQUIRE(world_size() == RANKS);
    for (int i = 1; i < argc; i++) {
        MPI_Datatype separator = MPI_INT;
        MPI_Type_commit(&separator);
        out[0] = me;
        run_scenario(scenarios, argv[i]);
        MPI_Barrier(WORLD);
    }
    MPI_Finalize();
    return 0;
}
