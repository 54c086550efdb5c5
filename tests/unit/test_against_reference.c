/* Delay costs, the critical path and the ideal replay of random runs, against reference.c. */
#include "analyzer/support/batch_sizes.h"
#include "tests/builder/random_run.h"
#include "tests/unit/outcome.h"
#include "tests/unit/reference.h"

#include <math.h>
#include <stdio.h>

/* Times are nanoseconds, and so varied that no two calls begin together. */
enum { STEPS = 150, COMMS = 3, LONGEST_WORK = 5000000, LONGEST_TRANSFER = 300000 };

static const char *const names[MODEL_ACTIVITIES] = {"assemble",  "solve",      "output",      "MPI_Bsend",
                                                    "MPI_Ssend", "MPI_Recv",   "MPI_Barrier", "MPI_Allreduce",
                                                    "MPI_Bcast", "MPI_Reduce", "MPI_Finalize"};

struct comm {
    uint32_t id;
    int size, ranks[MODEL_RANKS];
};

static struct model model;
static struct random_run chance;

static int pick(int limit)
{
    return random_below(&chance, limit);
}

static struct span_id add_span(int rank, int activity)
{
    const int index = model.counts[rank]++;
    model.spans[rank][index] =
        (struct span){.activity = activity, .begin = index ? model.spans[rank][index - 1].end : 0};
    return (struct span_id){rank, index};
}

static struct span *span_at(struct span_id id)
{
    return &model.spans[id.rank][id.index];
}

/* The rank works, and then enters a call. Higher ranks take longer to solve. */
static struct span_id arrive(int rank, int call)
{
    on_rank(rank);
    for (int regions = 1 + pick(2); regions--;) {
        struct span *work = span_at(add_span(rank, pick(MODEL_REGIONS)));
        work->end = work->begin + 1 + pick(LONGEST_WORK * (work->activity == 1 ? rank + 1 : 1));
        region(names[work->activity], work->begin, work->end);
    }
    return add_span(rank, call);
}

static void need(struct span_id call, struct span_id other)
{
    struct span *span = span_at(call);
    span->needed[span->needed_count++] = other;
    if (span_at(other)->begin - span->begin > span->waited) {
        span->waited = span_at(other)->begin - span->begin;
        span->late = other;
    }
}

static void leave(struct span_id id, struct call call)
{
    struct span *span = span_at(id);
    call.name = names[span->activity];
    call.enter = span->begin;
    call.leave = span->end = span->begin + span->waited + 1 + pick(LONGEST_TRANSFER);
    on_rank(id.rank);
    write_call(&call);
}

static void message(const struct comm *comm)
{
    const int from = pick(comm->size), other = pick(comm->size - 1), to = other + (other >= from);
    const struct span_id send = arrive(comm->ranks[from], pick(3) ? BSEND : SSEND),
                         receive = arrive(comm->ranks[to], RECV);
    need(receive, send);
    /* A send depends on its receive only where it really waited. */
    if (span_at(send)->activity == SSEND && span_at(receive)->begin > span_at(send)->begin)
        need(send, receive);
    leave(send, (struct call){.peer = to, .comm = comm->id});
    leave(receive, (struct call){.peer = from, .comm = comm->id});
}

static void collective(const struct comm *comm, int kind)
{
    const int root = pick(comm->size);
    struct span_id calls[MODEL_RANKS];
    for (int member = 0; member < comm->size; member++)
        calls[member] = arrive(comm->ranks[member], kind);
    for (int member = 0; member < comm->size; member++) {
        for (int other = 0; other < comm->size; other++) {
            if (kind == BCAST ? other == root : kind != REDUCE || member == root)
                need(calls[member], calls[other]);
            if (kind == BARRIER || kind == ALLREDUCE)
                span_at(calls[member])->members |= 1U << comm->ranks[other];
        }
        leave(calls[member], (struct call){.comm = comm->id, .root = root});
    }
}

static void write_run(int seed)
{
    chance.seed = (uint64_t)seed << 32;
    model.ranks = 2 + pick(MODEL_RANKS - 1);
    TRACE(model.ranks, .unit_ns = 1);
    struct comm comms[COMMS] = {0};
    for (int i = 0; i < COMMS; i++) {
        comms[i].size = i ? 2 + pick(model.ranks - 1) : model.ranks;
        const int first = i ? pick(model.ranks) : 0;
        for (int member = 0; member < comms[i].size; member++)
            comms[i].ranks[member] = (first + member) % model.ranks;
        comms[i].id = i ? define_comm(define_group(comms[i].ranks, (size_t)comms[i].size)) : 0;
    }
    for (int step = 0; step < STEPS; step++)
        if (pick(4))
            message(&comms[pick(COMMS)]);
        else
            collective(&comms[pick(COMMS)], BARRIER + pick(FINALIZE - BARRIER));
    collective(&comms[0], FINALIZE);
}

/* What the report leaves out is 0. */
#define EXPECT_NANOSECONDS(expected, ...) EXPECT_WITHIN(1, expected, __VA_ARGS__)
#define EXPECT_WITHIN(tolerance, expected, ...)                                                             \
    do {                                                                                                    \
        char path[128];                                                                                     \
        snprintf(path, sizeof path, __VA_ARGS__);                                                           \
        const double got = field(path) ? number(path) * 1e9 : 0;                                            \
        ck_assert_msg(fabs(got - (expected)) < (tolerance), "%s is %.1f ns, and should be %.1f", path, got, \
                      expected);                                                                            \
    } while (0)

LOOP_TEST(causes_critical_path_and_predictions_are_those_of_the_reference, 80)
{
    static struct reference reference;
    if (iteration % 2)
        batch_sizes = TINY_BATCHES;
    write_run(iteration);
    ANALYZE();
    model.latency = number("network/latency") * 1e9;
    reference_of(&model, &reference);
    int predictions = 0;
    for (int activity = 0; activity < MODEL_ACTIVITIES; activity++) {
        const char *name = names[activity];
        EXPECT_NANOSECONDS(reference.direct_costs[activity], "causes/%s/direct_seconds", name);
        for (int rank = 0; rank < model.ranks; rank++) {
            EXPECT_NANOSECONDS(reference.costs[activity][rank], "causes/%s/by_rank/%d", name, rank);
            EXPECT_NANOSECONDS(reference.critical_path[activity][rank], "critical_path/sites/%s/by_bin/%d",
                               name, rank);
        }
        char prediction[64];
        snprintf(prediction, sizeof prediction, "causes/%s/predicted_wall", name);
        if (activity < MODEL_REGIONS && field(prediction)) {
            EXPECT_WITHIN(10, reference.balanced_wall[activity], "%s", prediction);
            predictions++;
        }
    }
    ck_assert_int_gt(predictions, 0);
    EXPECT_NANOSECONDS(number("seconds/wall") * 1e9, "seconds/replayed_wall");
    EXPECT_NANOSECONDS(reference.ideal_wall, "efficiency/ideal_wall");
}
