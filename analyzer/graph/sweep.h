/* Evaluates a recurrence along the dependences between threads, forwards or backwards in time.
 *
 * A ping-pong is a chain of millions of dependences that each cross processes, so a round of messages per
 * link is out of the question. Instead the owners boil their threads down to steps, in parallel, and stream
 * them to the root one slice of time after another. The root runs each thread's steps until one awaits a
 * signal that has not come. Slices only bound its memory: the result does not depend on them, nor on the
 * clocks being right. Cycles are broken at the end, by letting a step go on without its signals. */
#pragma once

#include "analyzer/graph/link.h"
#include "analyzer/load/trace.h"
#include "analyzer/support/exchange.h"

/* A signal carries a number in each lane. Several of one key give the largest, and none gives zeros. Lanes
 * come in groups of a fixed size, which lets the compiler use vectors. */
enum { LANE_GROUP = 4, STEP_WORDS = 4 };

/* Runs the next statement for every lane. */
// NOLINTBEGIN(bugprone-macro-parentheses): `lane` is a declarator
#define EACH_LANE(lane, lanes)                                                        \
    for (size_t lane##_group = 0; lane##_group < (lanes); lane##_group += LANE_GROUP) \
        for (size_t lane##_step = 0, lane = lane##_group; lane##_step < LANE_GROUP; lane##_step++, (lane)++)
// NOLINTEND(bugprone-macro-parentheses)

static inline void raise_lanes(double *restrict lanes, const double *restrict others, size_t count)
{
    EACH_LANE (lane, count)
        lanes[lane] = others[lane] > lanes[lane] ? others[lane] : lanes[lane];
}

struct step {
    struct link link; /* `segment` holds the location instead */
    union {
        double real;
        uint64_t whole;
        float halves[2];
    } data[STEP_WORDS];
};

struct sweep_result {
    uint32_t location, index;
    double values[2];
};

struct sweep {
    const struct trace *trace;
    bool backward;
    size_t lanes; /* a multiple of LANE_GROUP */
    void *context;
    /* On owners: emits the location's next steps, as far as `bound`; the last bound is the end of time. */
    void (*produce)(struct sweep *sweep, uint32_t location, tick bound);
    /* On the root, for each step: to learn its signal, and once what it awaits has come. */
    const double *(*arrive)(struct sweep *sweep, const struct step *step);
    void (*depart)(struct sweep *sweep, const struct step *step, const double *awaited);
    /* On owners, for what the root passed to sweep_answer. */
    void (*take_answer)(void *context, const void *result, void *unused);

    TABLE(tick) samples;
    TABLE(struct step) emitted;
    struct exchange answers;
};

/* Before the run, give the time of one step in every batch_sizes.sampled_steps. */
static inline void sweep_sample(struct sweep *sweep, tick time)
{
    TABLE_PUSH(&sweep->samples, time);
}

static inline struct step *sweep_emit(struct sweep *sweep, uint32_t location, struct link link)
{
    TABLE_RESERVE(&sweep->emitted, sweep->emitted.count + 1);
    struct step *step = &sweep->emitted.at[sweep->emitted.count++];
    step->link = link;
    step->link.segment = location;
    return step;
}

static inline void sweep_answer(struct sweep *sweep, struct sweep_result result)
{
    exchange_send(&sweep->answers, owner_of_location(sweep->trace, result.location), &result, sizeof result);
}

/* Collective. */
void sweep_run(struct sweep *sweep);
