/* Each step picks a communicator and one kind of exchange. Ranks keep their own clocks, so steps overlap. */
#include "tests/builder/random_run.h"

#include "common/id_map.h"
#include "tests/builder/builder.h"

enum { TEAMS = 4 };

const char *const planted_names[PLANTED_PATTERNS] = {"late_sender",
                                                     "late_receiver",
                                                     "wait_at_probe",
                                                     "wait_at_barrier",
                                                     "wait_at_nxn",
                                                     "late_broadcast",
                                                     "early_reduce",
                                                     "early_scan",
                                                     "wait_at_comm_create",
                                                     "wait_at_nonblocking_collective",
                                                     "wait_at_neighbor_collective",
                                                     "wait_at_fence",
                                                     "late_post",
                                                     "early_wait",
                                                     "lock_contention",
                                                     "wait_at_finalize"};

/* A communicator, with a window for each way to synchronize. */
struct team {
    int size, ranks[MAX_RANDOM_RANKS];
    uint32_t comm, fence_window, epoch_window, lock_window;
    int64_t unlocked[MAX_RANDOM_RANKS]; /* when each member's lock was last released */
};

static struct random_run *current;
static int64_t clocks[MAX_RANDOM_RANKS];

int random_below(struct random_run *run, int limit)
{
    return (int)(hash_mix(hash_mix(++run->seed * 0x2545f4914f6cdd1dU)) % (uint64_t)limit);
}

static int pick(int limit)
{
    return random_below(current, limit);
}

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Lets the rank compute for a while, and returns when it enters its next call. */
static int64_t compute(int rank)
{
    const int64_t start = clocks[rank];
    clocks[rank] += 1 + pick(pick(8) ? 10 : 100);
    on_rank(rank);
    if (!pick(4))
        region(pick(2) ? "assemble" : "solve", start, clocks[rank]);
    return clocks[rank];
}

/* The rank's next call, which cannot return before `ready`. */
static uint64_t run_call(int rank, int64_t ready, struct call call)
{
    static const char *const paths[] = {"main:10/step:20", "main:10/step:25/halo:7", "main:12"};
    call.enter = clocks[rank];
    call.leave = clocks[rank] = later(call.enter, ready) + 1 + pick(3);
    call.at = paths[pick(3)];
    on_rank(rank);
    return write_call(&call);
}

/* The same, for a call that waits in `pattern` until then. */
static uint64_t wait_in(enum planted pattern, int rank, int64_t ready, struct call call)
{
    current->planted[pattern][rank] += (double)later(ready - clocks[rank], 0);
    return run_call(rank, ready, call);
}

#define AS(function, ...) ((struct call){.name = "MPI_" #function, __VA_ARGS__})

static int other_member(const struct team *team, int member)
{
    return (member + 1 + pick(team->size - 1)) % team->size;
}

static void message(struct team *team)
{
    const int from = pick(team->size), to = other_member(team, from), tag = pick(3), kind = pick(4);
    const int sender = team->ranks[from], receiver = team->ranks[to];
    struct call send = AS(Ssend, .peer = to, .tag = tag, .comm = team->comm);
    struct call receive = AS(Recv, .peer = from, .tag = tag, .comm = team->comm);
    const int64_t sent = compute(sender), posted = compute(receiver);
    if (kind == 0) {
        wait_in(PLANTED_LATE_RECEIVER, sender, posted, send);
    } else {
        send.name = "MPI_Bsend";
        run_call(sender, 0, send);
    }
    if (kind == 2) {
        receive.name = "MPI_Probe";
        wait_in(PLANTED_PROBE, receiver, sent, receive);
        receive.name = "MPI_Recv";
    } else if (kind == 3) {
        receive.name = "MPI_Mprobe";
        receive = AS(Mrecv, .requests = {wait_in(PLANTED_PROBE, receiver, sent, receive)});
    }
    wait_in(PLANTED_LATE_SENDER, receiver, sent, receive);
}

static void ring_exchange(struct team *team)
{
    const int size = team->size;
    int64_t sent[MAX_RANDOM_RANKS];
    uint64_t receives[MAX_RANDOM_RANKS];
    for (int member = 0; member < size; member++) {
        const int rank = team->ranks[member];
        receives[member] =
            run_call(rank, 0, AS(Irecv, .peer = (member + size - 1) % size, .comm = team->comm));
        sent[member] = compute(rank);
        run_call(rank, 0, AS(Bsend, .peer = (member + 1) % size, .comm = team->comm));
    }
    for (int member = 0; member < size; member++)
        wait_in(PLANTED_LATE_SENDER, team->ranks[member], sent[(member + size - 1) % size],
                AS(Waitall, .requests = {receives[member]}));
}

/* Fills in when each member enters, and returns the latest. */
static int64_t arrive(const struct team *team, int64_t *enters)
{
    int64_t last = 0;
    for (int member = 0; member < team->size; member++)
        last = later(last, enters[member] = compute(team->ranks[member]));
    return last;
}

static void collective(struct team *team)
{
    static const struct {
        const char *blocking, *started;
        enum planted pattern;
    } kinds[] = {{"MPI_Barrier", "MPI_Ibarrier", PLANTED_BARRIER},
                 {"MPI_Allreduce", "MPI_Iallreduce", PLANTED_NXN},
                 {"MPI_Bcast", "MPI_Ibcast", PLANTED_BROADCAST},
                 {"MPI_Reduce", "MPI_Ireduce", PLANTED_REDUCE},
                 {"MPI_Scan", "MPI_Iscan", PLANTED_SCAN},
                 {"MPI_Comm_dup", "MPI_Comm_idup", PLANTED_COMM_CREATE}};
    const int kind = pick(sizeof kinds / sizeof *kinds), root = pick(team->size);
    const enum planted pattern = kinds[kind].pattern;
    const bool blocks = pick(3);
    int64_t enters[MAX_RANDOM_RANKS] = {0}, lower = 0;
    const int64_t last = arrive(team, enters);
    for (int member = 0; member < team->size; member++) {
        int64_t ready = pattern == PLANTED_BROADCAST ? enters[root] : pattern == PLANTED_SCAN ? lower : last;
        if (pattern == PLANTED_REDUCE && member != root)
            ready = 0;
        lower = later(lower, enters[member]);
        const int rank = team->ranks[member];
        struct call call = {
            .name = blocks ? kinds[kind].blocking : kinds[kind].started, .comm = team->comm, .root = root};
        if (!blocks)
            call = AS(Wait, .requests = {run_call(rank, 0, call)});
        wait_in(blocks ? pattern : PLANTED_NONBLOCKING, rank, ready, call);
    }
}

static void neighborhood(struct team *team)
{
    int64_t enters[MAX_RANDOM_RANKS] = {0};
    arrive(team, enters);
    for (int member = 0; member < team->size; member++) {
        const int source = (member + team->size - 1) % team->size, destination = (member + 1) % team->size;
        wait_in(PLANTED_NEIGHBOR, team->ranks[member], enters[source],
                AS(Neighbor_alltoall, .comm = team->comm, .group = GROUP(team->ranks[source]),
                   .destinations = GROUP(team->ranks[destination])));
    }
}

static void fence(struct team *team)
{
    int64_t enters[MAX_RANDOM_RANKS];
    const int64_t last = arrive(team, enters);
    for (int member = 0; member < team->size; member++)
        wait_in(PLANTED_FENCE, team->ranks[member], last, AS(Win_fence, .window = team->fence_window));
}

static void fenced_puts(struct team *team)
{
    fence(team);
    for (int puts = pick(2 * team->size); puts > 0; puts--) {
        const int rank = team->ranks[pick(team->size)];
        compute(rank);
        run_call(rank, 0, AS(Put, .window = team->fence_window, .peer = pick(team->size)));
    }
    fence(team);
}

static void exposure(struct team *team)
{
    const int peer = pick(team->size), target = team->ranks[peer],
              origin = team->ranks[other_member(team, peer)];
    const uint32_t window = team->epoch_window;
    const int64_t posted = compute(target);
    run_call(target, 0, AS(Win_post, .window = window, .group = GROUP(origin)));
    wait_in(PLANTED_LATE_POST, origin, posted, AS(Win_start, .window = window, .group = GROUP(target)));
    if (pick(4))
        run_call(origin, 0, AS(Get, .window = window, .peer = peer));
    const int64_t completed = compute(origin);
    run_call(origin, 0, AS(Win_complete, .window = window));
    wait_in(PLANTED_EARLY_WAIT, target, completed, AS(Win_wait, .window = window));
}

static void locked_puts(struct team *team)
{
    const int peer = pick(team->size);
    for (int epochs = 1 + pick(3); epochs > 0; epochs--) {
        const int rank = team->ranks[pick(team->size)];
        wait_in(PLANTED_LOCK, rank, team->unlocked[peer],
                AS(Win_lock, .window = team->lock_window, .peer = peer));
        const uint64_t put = run_call(rank, 0, AS(Put, .window = team->lock_window, .peer = peer));
        compute(rank);
        run_call(rank, 0, AS(Win_unlock, .window = team->lock_window, .peer = peer, .requests = {put}));
        team->unlocked[peer] = clocks[rank];
    }
}

/* The world in its own order, or a shuffled part of it. */
static struct team make_team(int ranks, bool world)
{
    struct team team = {.size = world ? ranks : 2 + pick(ranks - 1)};
    for (int rank = 0; rank < ranks; rank++) {
        const int place = world ? rank : pick(rank + 1);
        team.ranks[rank] = team.ranks[place];
        team.ranks[place] = rank;
    }
    team.comm = world ? 0 : define_comm(define_group(team.ranks, (size_t)team.size));
    team.fence_window = define_window(team.comm);
    team.epoch_window = define_window(team.comm);
    team.lock_window = define_window(team.comm);
    return team;
}

void write_random_run(struct random_run *run, const char *folder)
{
    static void (*const exchanges[])(struct team *) = {message,    message,    message,      ring_exchange,
                                                       collective, collective, neighborhood, fenced_puts,
                                                       exposure,   locked_puts};
    current = run;
    run->seed <<= 32;
    const int ranks = 3 + pick(MAX_RANDOM_RANKS - 2);
    TRACE(ranks, .folder = folder);
    struct team teams[TEAMS];
    for (int i = 0; i < TEAMS; i++)
        teams[i] = make_team(ranks, i == 0);
    for (int rank = 0; rank < ranks; rank++)
        clocks[rank] = 0;
    for (int step = 0; step < run->steps; step++) {
        struct team *team = &teams[pick(TEAMS)];
        exchanges[pick(sizeof exchanges / sizeof *exchanges)](team);
    }
    int64_t enters[MAX_RANDOM_RANKS];
    const int64_t last = arrive(&teams[0], enters);
    for (int rank = 0; rank < ranks; rank++)
        wait_in(PLANTED_FINALIZE, rank, last, (struct call){.name = "MPI_Finalize"});
    trace_end();
    current = NULL;
}
