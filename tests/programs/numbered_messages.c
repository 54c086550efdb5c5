/* Two ranks exchange messages in every usual way, each as long as its number on its channel says:
 *
 *     numbered_messages STEPS [hangs] */
#include "tests/programs/program.h"

#include <stdlib.h>

enum { SIZES = 251, PERSISTENT_SIZE = 300, TAG = 7, UNUSED_TAG = 9 };

static char out[PERSISTENT_SIZE], in[PERSISTENT_SIZE];
static int peer;
static MPI_Request persistent[2];

struct channel {
    MPI_Comm comm;
    int sent, reductions;
};

static int next_size(struct channel *channel)
{
    return channel->sent++ % SIZES;
}

static NOINLINE void post(struct channel *channel, int source, MPI_Request requests[2])
{
    MPI_Irecv(in, sizeof in, MPI_BYTE, source, TAG, channel->comm, &requests[0]);
    MPI_Isend(out, next_size(channel), MPI_BYTE, peer, TAG, channel->comm, &requests[1]);
    KEEP_FRAME();
}

static NOINLINE void exchange(struct channel *channel)
{
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    int index;
    post(channel, peer, requests);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    post(channel, MPI_ANY_SOURCE, requests);
    for (int i = 0; i < 3; i++)
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, next_size(channel), MPI_BYTE, peer, TAG, in, sizeof in, MPI_BYTE, peer, TAG,
                 channel->comm, MPI_STATUS_IGNORE);
    for (int turn = 0; turn < 2; turn++)
        if (turn == peer)
            MPI_Send(out, next_size(channel), MPI_BYTE, peer, TAG, channel->comm);
        else
            MPI_Recv(in, sizeof in, MPI_BYTE, peer, MPI_ANY_TAG, channel->comm, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, in, channel->reductions++ % SIZES, MPI_BYTE, MPI_BOR, channel->comm);
    KEEP_FRAME();
}

/* One wait for a plain request, for two persistent ones, for a cancelled one and for one without a peer. */
static NOINLINE void mix(struct channel *world)
{
    MPI_Request requests[6];
    MPI_Startall(2, persistent);
    MPI_Irecv(NULL, 0, MPI_BYTE, peer, TAG + 1, MPI_COMM_WORLD, &requests[0]);
    requests[1] = persistent[0];
    requests[2] = persistent[1];
    MPI_Irecv(NULL, 0, MPI_BYTE, peer, UNUSED_TAG, MPI_COMM_WORLD, &requests[3]);
    MPI_Cancel(&requests[3]);
    MPI_Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, TAG, MPI_COMM_WORLD, &requests[4]);
    MPI_Isend(NULL, 0, MPI_BYTE, peer, TAG + 1, MPI_COMM_WORLD, &requests[5]);
    MPI_Waitall(6, requests, MPI_STATUSES_IGNORE);
    world->sent++;
    REQUIRE(MPI_Send(out, -1, MPI_BYTE, peer, TAG, MPI_COMM_WORLD) != MPI_SUCCESS);
}

/* Libraries give both sends one handle, and the wait gets copies of it. */
static NOINLINE void send_twice(void)
{
    MPI_Request copies[2], request;
    for (int i = 0; i < 2; i++) {
        MPI_Isend(NULL, 0, MPI_BYTE, peer, TAG + 1, MPI_COMM_WORLD, &request);
        copies[i] = request;
    }
    MPI_Waitall(2, copies, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 2; i++)
        MPI_Recv(NULL, 0, MPI_BYTE, peer, TAG + 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static NOINLINE void wait_for_peer(int tag)
{
    MPI_Request receive, send;
    MPI_Irecv(NULL, 0, MPI_BYTE, peer, tag, MPI_COMM_WORLD, &receive);
    MPI_Issend(NULL, 0, MPI_BYTE, peer, TAG + 1, MPI_COMM_WORLD, &send);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    peer = 1 - world_rank();
    struct channel world = {.comm = MPI_COMM_WORLD}, copy = {0};
    MPI_Comm_dup(MPI_COMM_WORLD, &copy.comm);
    MPI_Recv_init(in, sizeof in, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, &persistent[0]);
    MPI_Send_init(out, sizeof out, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, &persistent[1]);
    for (long step = strtol(argv[1], NULL, 10); step > 0; step--) {
        exchange(&world);
        exchange(&copy);
        mix(&world);
        send_twice();
        wait_for_peer(step == 1 && argc > 2 ? UNUSED_TAG : TAG + 1);
    }
    return MPI_Finalize();
}
