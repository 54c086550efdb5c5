#include "recorder/mpi/clock_offsets.h"

#include "common/id_map.h"
#include "recorder/clock.h"
#include "recorder/recording.h"

#include <sched.h>
#include <stdlib.h>

enum { CLOCK_TAG = 0x7a8, ROUNDS_LEAST = 8, ROUNDS_MOST = 100, PATIENCE_NANOSECONDS = 100000000 };

/* How a clock relates to that of rank 0. */
struct relation {
    struct clock_offset offset;
    double reference_rate;
};

/* The first rank of each clock, in ascending order. */
struct leaders {
    uint32_t *ranks, count;
    uint32_t own; /* index of this rank's clock */
};

/* Spins, since a nap would be part of the round trip. */
static void receive_at_once(MPI_Comm comm, uint32_t from, uint64_t *value)
{
    MPI_Request request;
    int done = 0;
    PMPI_Irecv(value, 1, MPI_UINT64_T, (int)from, CLOCK_TAG, comm, &request);
    while (PMPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        sched_yield();
}

static void serve(const struct mpi_crew *ranks, uint32_t child, const struct relation *own)
{
    const double drift = recording.rank ? own->reference_rate / clock_rate() - 1 : 0;
    ranks->crew.send(&ranks->crew, child, own, sizeof *own);
    for (uint64_t goes_on = 0; receive_at_once(ranks->comm, child, &goes_on), goes_on; goes_on = 0) {
        uint64_t now = clock_now();
        now += (uint64_t)(own->offset.offset + (int64_t)(drift * (double)(now - own->offset.time)));
        PMPI_Send(&now, 1, MPI_UINT64_T, (int)child, CLOCK_TAG, ranks->comm);
    }
}

/* The answer was given within the shortest round trip, so its middle is off by half of that at most. */
static void ask(const struct mpi_crew *ranks, uint32_t parent, struct relation *own)
{
    ranks->crew.receive(&ranks->crew, parent, own, sizeof *own);
    const uint64_t inherited = own->offset.error;
    const uint64_t deadline = nanoseconds_of(CLOCK_MONOTONIC) + PATIENCE_NANOSECONDS;
    uint64_t shortest = UINT64_MAX;
    for (int round = 0;; round++) {
        const uint64_t goes_on =
            round < ROUNDS_LEAST || (round < ROUNDS_MOST && nanoseconds_of(CLOCK_MONOTONIC) < deadline);
        const uint64_t before = clock_now();
        PMPI_Send(&goes_on, 1, MPI_UINT64_T, (int)parent, CLOCK_TAG, ranks->comm);
        if (!goes_on)
            return;
        uint64_t theirs = 0;
        receive_at_once(ranks->comm, parent, &theirs);
        const uint64_t trip = clock_now() - before, middle = before + trip / 2;
        if (trip < shortest) {
            shortest = trip;
            own->offset = (struct clock_offset){middle, (int64_t)(theirs - middle), inherited + trip / 2};
        }
    }
}

static void measure_along_tree(const struct mpi_crew *ranks, const struct leaders *leaders,
                               struct relation *own)
{
    const struct crew tree = {.rank = leaders->own, .size = leaders->count};
    uint32_t children[CREW_CHILDREN_MOST];
    if (tree.rank)
        ask(ranks, leaders->ranks[crew_parent(&tree)], own);
    for (size_t i = crew_children(&tree, children); i--;)
        serve(ranks, leaders->ranks[children[i]], own);
}

static bool find_leaders(const uint64_t *clocks, struct leaders *leaders)
{
    struct id_map seen = {0};
    bool had_memory = true;
    for (uint32_t rank = 0; had_memory && rank < recording.rank_count; rank++)
        if (id_map_get(&seen, clocks[rank]) == ID_NONE) {
            had_memory = id_map_put(&seen, clocks[rank], leaders->count);
            leaders->ranks[leaders->count++] = rank;
        }
    leaders->own = id_map_get(&seen, clocks[recording.rank]);
    id_map_free(&seen);
    return had_memory;
}

static bool all_have_memory(const struct mpi_crew *ranks, bool has_memory)
{
    struct failure failure = {0};
    if (!has_memory)
        failed(&failure, "out of memory");
    return recording_had_memory(crew_agree(&ranks->crew, &failure));
}

static void measure(const struct mpi_crew *ranks, uint64_t *clocks, struct leaders *leaders,
                    struct relation *own)
{
    MPI_Request request;
    const uint64_t identity = clock_identity();
    PMPI_Iallgather(&identity, 1, MPI_UINT64_T, clocks, 1, MPI_UINT64_T, ranks->comm, &request);
    wait_gently(&request);
    if (!all_have_memory(ranks, find_leaders(clocks, leaders)))
        return;
    const uint32_t leader = leaders->ranks[leaders->own];
    recording.state->own_clock = leader != 0;
    if (leader == recording.rank)
        measure_along_tree(ranks, leaders, own);
    if (!leader)
        return;
    if (leader != recording.rank)
        ranks->crew.receive(&ranks->crew, leader, own, sizeof *own);
    for (uint32_t rank = leader + 1; leader == recording.rank && rank < recording.rank_count; rank++)
        if (clocks[rank] == identity)
            ranks->crew.send(&ranks->crew, rank, own, sizeof *own);
}

void measure_clock_offset(const struct mpi_crew *ranks)
{
    struct relation own = {.offset.time = clock_now(), .reference_rate = clock_rate()};
    uint64_t *clocks = calloc(recording.rank_count, sizeof *clocks);
    struct leaders leaders = {.ranks = calloc(recording.rank_count, sizeof *leaders.ranks)};
    if (all_have_memory(ranks, clocks && leaders.ranks) && clocks && leaders.ranks)
        measure(ranks, clocks, &leaders, &own);
    free(clocks);
    free(leaders.ranks);
    recording.state->offsets[recording.state->offset_count] = own.offset;
    recording.state->offset_count++;
}
