#include "recorder/mpi/agreement.h"

#include "common/parallel/mpi_processes.h"
#include "recorder/clock.h"
#include "recorder/loader/key_store.h"
#include "recorder/run_log.h"

#include <limits.h>

enum { STANDARD_SECONDS = 10, RANKS_PER_EXTRA_SECOND = 200, AGREEMENT_TAG = 0x7a6, CHILDREN = 2 };
enum { ALL_TRACED = INT_MAX };

enum { STORE_COUNT = 2 };
static const struct key_store *const stores[STORE_COUNT] = {&pmix_store, &hydra_store};

struct edge {
    MPI_Comm comm;
    int peer;
};

static double patience;
/* MPI may use these long after a rank has given up. */
static MPI_Request presence = MPI_REQUEST_NULL, vote = MPI_REQUEST_NULL;
static int in_time;

void agreement_announce(void)
{
    for (size_t i = 0; i < STORE_COUNT; i++)
        if (stores[i]->announce)
            stores[i]->announce();
}

static struct edge open_edge(pair_maker *make_pair, int rank, int other)
{
    if (!make_pair)
        return (struct edge){MPI_COMM_WORLD, other};
    return (struct edge){rank < other ? make_pair(rank, other) : make_pair(other, rank), rank < other};
}

static void close_edge(struct edge edge)
{
    if (edge.comm != MPI_COMM_WORLD)
        PMPI_Comm_free(&edge.comm);
}

static void send_number(int number, struct edge to)
{
    MPI_Request request;
    PMPI_Isend(&number, 1, MPI_INT, to.peer, AGREEMENT_TAG, to.comm, &request);
    wait_gently(&request);
}

static int receive_number(struct edge from)
{
    int number = 0;
    MPI_Request request;
    PMPI_Irecv(&number, 1, MPI_INT, from.peer, AGREEMENT_TAG, from.comm, &request);
    wait_gently(&request);
    return number;
}

/* Over a binary tree, with messages only along the edges whose ends are both traced; both take them in
 * MPI_Init. If any rank is not traced, each part that the tree falls into has such a neighbour, and learns of
 * it. */
static bool agree_by_store(const struct key_store *store, pair_maker *make_pair, int rank, int size)
{
    const int parent = (rank - 1) / CHILDREN;
    const bool has_parent = rank && store->is_traced(parent, patience);
    int untraced = rank && !has_parent ? parent : ALL_TRACED, count = 0;
    struct edge children[CHILDREN];
    for (long child = CHILDREN * (long)rank + 1; child <= CHILDREN * ((long)rank + 1) && child < size;
         child++) {
        int theirs = (int)child;
        if (store->is_traced((int)child, patience))
            theirs = receive_number(children[count++] = open_edge(make_pair, rank, (int)child));
        untraced = theirs < untraced ? theirs : untraced;
    }
    if (has_parent) {
        const struct edge up = open_edge(make_pair, rank, parent);
        send_number(untraced, up);
        untraced = receive_number(up);
        close_edge(up);
    }
    while (count--) {
        send_number(untraced, children[count]);
        close_edge(children[count]);
    }
    if (untraced != ALL_TRACED && !has_parent)
        say_unrecorded(
            "only some ranks are traced: rank %d is, and rank %d is not. Nothing is recorded, and the job "
            "runs on; preload libtarry.so on every rank",
            rank, untraced);
    return untraced == ALL_TRACED;
}

static bool completes_in_time(MPI_Request *request)
{
    int done = 0;
    const uint64_t start = nanoseconds_of(CLOCK_MONOTONIC);
    for (int tests = 1; PMPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done &&
                        (double)(nanoseconds_of(CLOCK_MONOTONIC) - start) / 1e9 <= patience;
         tests++)
        if (tests % 16 == 0)
            nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    return done;
}

/* A rank that sees the barrier end knows that all are traced, and that each will vote, so it can wait for the
 * result. One that gives up votes no, which is the result. Either way, all have started the same collectives.
 */
static bool agree_by_vote(MPI_Comm all, int rank)
{
    PMPI_Ibarrier(all, &presence);
    const bool all_came = completes_in_time(&presence);
    in_time = all_came;
    PMPI_Iallreduce(MPI_IN_PLACE, &in_time, 1, MPI_INT, MPI_MIN, all, &vote);
    if (all_came) {
        wait_gently(&vote);
        return in_time;
    }
    say_unrecorded(
        "rank %d: not all ranks answered within %g s, so nothing is recorded. If they are only slow, raise "
        "TARRY_INIT_TIMEOUT. If only some are traced, preload libtarry.so on every rank: this launcher does "
        "not tell, and the job may hang in its next communicator creation or non-blocking collective",
        rank, patience);
    return false;
}

bool all_ranks_are_traced(MPI_Comm all, MPI_Group world, pair_maker *make_pair)
{
    int rank, size;
    PMPI_Group_rank(world, &rank);
    PMPI_Group_size(world, &size);
    const int standard = STANDARD_SECONDS + size / RANKS_PER_EXTRA_SECOND;
    patience = settings.init_timeout > 0 ? settings.init_timeout : standard;
    for (size_t i = 0; i < STORE_COUNT; i++)
        if (stores[i]->has_announced && stores[i]->has_announced(rank))
            return agree_by_store(stores[i], make_pair, rank, size);
    return size == 1 || agree_by_vote(all, rank);
}

void agreement_finish(void)
{
    patience = patience < STANDARD_SECONDS ? STANDARD_SECONDS : patience;
    if (vote != MPI_REQUEST_NULL && completes_in_time(&presence))
        wait_gently(&vote);
}
