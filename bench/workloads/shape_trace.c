/* Writes traces in the shapes that make a careless analyzer quadratic.
 *
 *   shape_trace DIR SHAPE RANKS STEPS [HOSTS]
 *
 * Prints the total of the shape's main pattern as JSON. Times are microseconds. */
#include "tests/builder/builder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each shape writes one step from `start`, adds to `waited`, and returns the step's length. */
static int64_t waited;

/* Every step makes new communicators of four ranks, each used for one Allreduce. */
static int64_t communicators(int ranks, int step, int64_t start)
{
    for (int first = 0; first + 4 <= ranks; first += 4) {
        int members[4];
        for (int place = 0; place < 4; place++)
            members[place] = (first + place + step) % ranks;
        const uint32_t comm = define_comm(define_group(members, 4));
        for (int place = 0; place < 4; place++) {
            on_rank(members[place]);
            CALL(Comm_split, start, start + 5, .at = "main:10");
            CALL(Allreduce, start + 10 + place, start + 20, .comm = comm, .at = "main:11");
            waited += 3 - place;
        }
    }
    return 30;
}

/* Every step makes a communicator of all ranks in another order, for one Allreduce. */
static int64_t split(int ranks, int step, int64_t start)
{
    int *members = calloc((size_t)ranks, sizeof *members);
    if (!members)
        abort();
    for (int place = 0; place < ranks; place++)
        members[place] = (ranks - place + step) % ranks;
    const uint32_t comm = define_comm(define_group(members, (size_t)ranks));
    for (int place = 0; place < ranks; place++) {
        on_rank(members[place]);
        CALL(Comm_split, start, start + 5, .at = "main:10");
        CALL(Allreduce, start + (place ? 10 : 13), start + 20, .comm = comm, .at = "main:11");
    }
    free(members);
    waited += 3LL * (ranks - 1);
    return 30;
}

static int64_t all_to_all(int ranks, int step, int64_t start)
{
    for (int rank = 0; rank < ranks; rank++) {
        on_rank(rank);
        for (int shift = 1; shift < ranks; shift++) {
            const int64_t round = start + 10LL * shift;
            const bool late = rank == (step + shift) % ranks;
            CALL(Sendrecv, round + (late ? 3 : 0), round + 5, .peer = (rank + shift) % ranks,
                 .source = (rank + ranks - shift) % ranks, .at = "main:10");
            waited += late ? 3 : 0;
        }
    }
    return 10LL * ranks;
}

/* Rank 0 takes results in an order that changes each step, as wildcard receives do, and hands out new work.
 */
static int64_t master(int ranks, int step, int64_t start)
{
    for (int turn = 0; turn < ranks - 1; turn++) {
        const int worker = 1 + (turn + step) % (ranks - 1);
        const int64_t time = start + 10LL * turn;
        on_rank(worker);
        CALL(Send, time + 3, time + 4, .peer = 0, .tag = step, .at = "main:20/work:5");
        CALL(Recv, time + 5, time + 9, .peer = 0, .at = "main:20/work:6");
        on_rank(0);
        CALL(Recv, time, time + 5, .peer = worker, .tag = step, .at = "main:10/serve:5");
        CALL(Send, time + 7, time + 8, .peer = worker, .at = "main:10/serve:6");
        waited += 3 + 2;
    }
    return 10LL * ranks;
}

/* A token goes round and round, so that the whole run is one chain of waits. */
static int64_t pipeline(int ranks, int step, int64_t start)
{
    for (int rank = 0; rank < ranks; rank++) {
        const int64_t time = start + 10LL * rank;
        const int next = (rank + 1) % ranks;
        on_rank(rank);
        CALL(Send, time + 8, time + 9, .peer = next, .at = "main:11");
        on_rank(next);
        const int64_t posted = step || next == 0 ? time + 20 - 10LL * ranks : 0;
        CALL(Recv, posted, time + 10, .peer = rank, .at = "main:10");
        waited += time + 8 - posted;
    }
    return 10LL * ranks;
}

/* Each rank of the first half plays with one of the second, so that every message crosses processes. */
static int64_t ping_pong(int ranks, int step, int64_t start)
{
    (void)step;
    for (int rank = 0; rank < ranks / 2; rank++) {
        on_rank(rank);
        CALL(Send, start + 4, start + 5, .peer = rank + ranks / 2, .at = "main:10");
        CALL(Recv, start + 6, start + 16, .peer = rank + ranks / 2, .at = "main:11");
        on_rank(rank + ranks / 2);
        CALL(Recv, start, start + 6, .peer = rank, .at = "main:20");
        CALL(Send, start + 14, start + 15, .peer = rank, .at = "main:21");
        waited += 4 + 8;
    }
    return 20;
}

/* Everybody waits for rank 1, in every step. */
static int64_t straggler(int ranks, int step, int64_t start)
{
    (void)step;
    for (int rank = 0; rank < ranks; rank++) {
        on_rank(rank);
        region("solve", start + 1, start + (rank == 1 ? 14 : 4));
        CALL(Allreduce, start + (rank == 1 ? 15 : 5), start + 20, .at = "main:10");
    }
    waited += 10LL * (ranks - 1);
    return 20;
}

/* A ping-pong, before which two ranks each receive what the other sends only afterwards, as wrong clocks or a
 * lost record can make it seem. */
static int64_t cycle(int ranks, int step, int64_t start)
{
    if (step)
        return ping_pong(ranks, step, start);
    for (int side = 0; side < 2; side++) {
        on_rank(side * ranks / 2);
        CALL(Recv, start, start + 5, .peer = !side * ranks / 2, .at = "main:5");
        CALL(Send, start + 8, start + 9, .peer = !side * ranks / 2, .at = "main:6");
        waited += 5;
    }
    return 10;
}

/* All ranks queue for an exclusive lock on rank 0. */
static int64_t locks(int ranks, int step, int64_t start)
{
    for (int turn = 0; turn < ranks; turn++) {
        const int64_t granted = start + 10LL * turn + 1;
        on_rank((turn + step) % ranks);
        CALL(Win_lock, start, granted, .at = "main:10");
        const uint64_t put = CALL(Put, granted + 1, granted + 2, .at = "main:11");
        CALL(Win_unlock, granted + 8, granted + 9, .requests = {put}, .at = "main:12");
        waited += granted - 1 - start;
    }
    return 10LL * ranks + 10;
}

static const struct {
    const char *name, *pattern;
    int64_t (*write_step)(int ranks, int step, int64_t start);
} shapes[] = {
    {"communicators", "wait_at_nxn", communicators},
    {"split", "wait_at_nxn", split},
    {"all-to-all", "late_sender", all_to_all},
    {"master", "late_sender", master},
    {"pipeline", "late_sender", pipeline},
    {"ping-pong", "late_sender", ping_pong},
    {"straggler", "wait_at_nxn", straggler},
    {"cycle", "late_sender", cycle},
    {"locks", "lock_contention", locks},
};

static void spread_over_hosts(int ranks, int hosts)
{
    for (int rank = 0; rank < ranks; rank++) {
        char name[32];
        snprintf(name, sizeof name, "node%d", (int)((int64_t)rank * hosts / ranks));
        on_rank(rank);
        set_host(name);
    }
}

int main(int argc, char **argv)
{
    for (size_t i = 0; (argc == 5 || argc == 6) && i < sizeof shapes / sizeof *shapes; i++) {
        const int ranks = atoi(argv[3]), steps = atoi(argv[4]);
        if (strcmp(argv[2], shapes[i].name) != 0 || ranks < 4 || ranks % 4)
            continue;
        TRACE(ranks, .folder = argv[1], .unit_ns = 1000);
        if (argc == 6)
            spread_over_hosts(ranks, atoi(argv[5]));
        int64_t time = 0;
        for (int step = 0; step < steps; step++)
            time += shapes[i].write_step(ranks, step, time);
        trace_end();
        printf("{\"%s\": %.6f}\n", shapes[i].pattern, (double)waited * 1e-6);
        return 0;
    }
    fputs("usage: shape_trace DIR SHAPE RANKS STEPS [HOSTS], with RANKS a multiple of 4. The shapes:",
          stderr);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        fprintf(stderr, " %s", shapes[i].name);
    fputs("\n", stderr);
    return 2;
}
