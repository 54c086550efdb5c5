#include "recorder/mpi/clock_offsets.h"

#include "common/id_map.h"
#include "recorder/clock.h"
#include "recorder/recording.h"

#include <sched.h>
#include <stdlib.h>

enum { CLOCK_TAG = 0x7a8, MIN_ROUNDS = 8, MAX_ROUNDS = 100, PATIENCE_NANOSECONDS = 100000000 };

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

static void serve(uint32_t child, const struct relation *own)
{
    const double drift = recording.rank ? own->reference_rate / clock_rate() - 1 : 0;
    send_bytes(child, own, sizeof *own);
    for (uint64_t goes_on = 0; receive_at_once(processes_comm(), child, &goes_on), goes_on; goes_on = 0) {
        uint64_t now = clock_now();
        now += (uint64_t)(own->offset.offset + (int64_t)(drift * (double)(now - own->offset.time)));
        PMPI_Send(&now, 1, MPI_UINT64_T, (int)child, CLOCK_TAG, processes_comm());
    }
}

/* The answer was given within the shortest round trip, so its middle is off by half of that at most. */
static void ask(uint32_t parent, struct relation *own)
{
    receive_bytes(parent, own, sizeof *own);
    const uint64_t inherited = own->offset.error;
    const uint64_t deadline = nanoseconds_of(CLOCK_MONOTONIC) + PATIENCE_NANOSECONDS;
    uint64_t shortest = UINT64_MAX;
    for (int round = 0;; round++) {
        const uint64_t goes_on =
            round < MIN_ROUNDS || (round < MAX_ROUNDS && nanoseconds_of(CLOCK_MONOTONIC) < deadline);
        const uint64_t before = clock_now();
        PMPI_Send(&goes_on, 1, MPI_UINT64_T, (int)parent, CLOCK_TAG, processes_comm());
        if (!goes_on)
            return;
        uint64_t theirs = 0;
        receive_at_once(processes_comm(), parent, &theirs);
        const uint64_t trip = clock_now() - before, middle = before + trip / 2;
        if (trip < shortest) {
            shortest = trip;
            own->offset = (struct clock_offset){middle, (int64_t)(theirs - middle), inherited + trip / 2};
        }
    }
}

static void measure_along_tree(const struct leaders *leaders, struct relation *own)
{
    uint32_t children[MAX_TREE_CHILDREN];
    if (leaders->own)
        ask(leaders->ranks[tree_parent(leaders->own)], own);
    for (size_t i = tree_children(leaders->own, leaders->count, children); i--;)
        serve(leaders->ranks[children[i]], own);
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

static bool all_have_memory(bool has_memory)
{
    struct failure failure = {0};
    if (!has_memory)
        failed(&failure, "out of memory");
    return recording_had_memory(share_failure(&failure));
}

static void measure(uint64_t *clocks, struct leaders *leaders, struct relation *own)
{
    /* Alone in a session, MPICH 4.0 has not set its transport up, and crashes in a test. */
    if (recording.rank_count == 1)
        return;
    MPI_Request request;
    const uint64_t identity = clock_identity();
    PMPI_Iallgather(&identity, 1, MPI_UINT64_T, clocks, 1, MPI_UINT64_T, processes_comm(), &request);
    wait_gently(&request);
    if (!all_have_memory(find_leaders(clocks, leaders)))
        return;
    const uint32_t leader = leaders->ranks[leaders->own];
    recording.state->own_clock = leader != 0;
    if (leader == recording.rank)
        measure_along_tree(leaders, own);
    if (!leader)
        return;
    if (leader != recording.rank)
        receive_bytes(leader, own, sizeof *own);
    for (uint32_t rank = leader + 1; leader == recording.rank && rank < recording.rank_count; rank++)
        if (clocks[rank] == identity)
            send_bytes(rank, own, sizeof *own);
}

void measure_clock_offset(void)
{
    struct relation own = {.offset.time = clock_now(), .reference_rate = clock_rate()};
    uint64_t *clocks = calloc(recording.rank_count, sizeof *clocks);
    struct leaders leaders = {.ranks = calloc(recording.rank_count, sizeof *leaders.ranks)};
    if (all_have_memory(clocks && leaders.ranks) && clocks && leaders.ranks)
        measure(clocks, &leaders, &own);
    free(clocks);
    free(leaders.ranks);
    recording.state->offsets[recording.state->offset_count] = own.offset;
    recording.state->offset_count++;
}
