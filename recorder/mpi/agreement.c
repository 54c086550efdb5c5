#include "recorder/mpi/agreement.h"

#include "common/parallel/mpi_processes.h"
#include "recorder/clock.h"
#include "recorder/mpi/key_store.h"
#include "recorder/run_log.h"

#include <limits.h>

enum { STANDARD_SECONDS = 10, RANKS_PER_EXTRA_SECOND = 200, AGREEMENT_TAG = 0x7a6, CHILDREN = 2 };
enum { ALL_TRACED = INT_MAX };

enum { STORE_COUNT = 2 };
static const struct key_store *const stores[STORE_COUNT] = {&pmix_store, &hydra_store};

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

static void send_number(int number, int to)
{
    MPI_Request request;
    PMPI_Isend(&number, 1, MPI_INT, to, AGREEMENT_TAG, MPI_COMM_WORLD, &request);
    wait_gently(&request);
}

static int receive_number(int from)
{
    int number = 0;
    MPI_Request request;
    PMPI_Irecv(&number, 1, MPI_INT, from, AGREEMENT_TAG, MPI_COMM_WORLD, &request);
    wait_gently(&request);
    return number;
}

/* Over a binary tree, with messages only along the edges whose ends are both traced; both take them in
 * MPI_Init. If any rank is not traced, each part that the tree falls into has such a neighbour, and learns of
 * it. */
static bool agree_by_store(const struct key_store *store, int rank, int size)
{
    const int parent = (rank - 1) / CHILDREN;
    const bool has_parent = rank && store->is_traced(parent, patience);
    int untraced = rank && !has_parent ? parent : ALL_TRACED;
    int children[CHILDREN], count = 0;
    for (long child = CHILDREN * (long)rank + 1; child <= CHILDREN * ((long)rank + 1) && child < size;
         child++) {
        int theirs = (int)child;
        if (store->is_traced((int)child, patience))
            theirs = receive_number(children[count++] = (int)child);
        untraced = theirs < untraced ? theirs : untraced;
    }
    if (has_parent) {
        send_number(untraced, parent);
        untraced = receive_number(parent);
    }
    while (count--)
        send_number(untraced, children[count]);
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
static bool agree_by_vote(int rank)
{
    PMPI_Ibarrier(MPI_COMM_WORLD, &presence);
    const bool all_came = completes_in_time(&presence);
    in_time = all_came;
    PMPI_Iallreduce(MPI_IN_PLACE, &in_time, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &vote);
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

bool all_ranks_are_traced(void)
{
    int rank, size;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    const int standard = STANDARD_SECONDS + size / RANKS_PER_EXTRA_SECOND;
    patience = settings.init_timeout > 0 ? settings.init_timeout : standard;
    for (size_t i = 0; i < STORE_COUNT; i++)
        if (stores[i]->has_announced && stores[i]->has_announced(rank))
            return agree_by_store(stores[i], rank, size);
    return size == 1 || agree_by_vote(rank);
}

void agreement_finish(void)
{
    patience = patience < STANDARD_SECONDS ? STANDARD_SECONDS : patience;
    if (vote != MPI_REQUEST_NULL && completes_in_time(&presence))
        wait_gently(&vote);
}
