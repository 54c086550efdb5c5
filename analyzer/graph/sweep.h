/* Evaluates a recurrence along the dependences between threads, forwards or backwards in time.
 *
 * The owners reduce their threads to steps, a slice of time in each turn. A thread's steps run until one
 * awaits a signal that has not come. Each owner runs its own threads, and signals cross processes in rounds.
 * A long chain, such as a ping-pong, would take a round for each link: so when the rounds carry too little
 * work, one process runs all threads through a slice and hands them on to the next, while the others produce.
 *
 * The result depends on none of this, nor on the clocks being right. When all threads that have steps left
 * are blocked, there is a cycle, and the key that was due first makes do with the signals that it has. */
#pragma once

#include "analyzer/graph/graph.h"
#include "analyzer/support/queues.h"

/* A signal carries a number in each lane, and none gives zeros. Lanes come in groups of a fixed size, which
 * lets the compiler use vectors. */
enum { LANE_GROUP = 4 };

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

/* What a step found out, for the owner of a location. */
struct sweep_answer {
    uint32_t location, index;
    int kind; /* the negative ones are the sweep's own */
    union {
        double real;
        uint64_t whole;
    };
};

struct sweep {
    const struct trace *trace;
    bool backward;
    bool adds;         /* the signals of one key give their sum, and not the largest */
    size_t lanes;      /* a multiple of LANE_GROUP */
    size_t step_size;  /* a step begins with a struct link, of which the sweep ignores `segment` */
    size_t state_size; /* each thread's state begins as so many zeros, and may grow */
    void *context;

    /* Slices are placed by a sample of these times, of which there is about one for each step. */
    size_t time_count;
    tick (*time_at)(const struct sweep *sweep, size_t index);
    /* On owners: emits the location's next steps, as far as `bound`; the last bound is the end of time. */
    void (*produce)(struct sweep *sweep, uint32_t location, tick bound);
    /* On any process, for each step: to learn its signal, and once what it awaits has come. */
    const double *(*arrive)(struct sweep *sweep, byte_table *state, const void *step);
    void (*depart)(struct sweep *sweep, byte_table *state, const void *step, const double *awaited);
    /* When the recorded run had what a step awaits. */
    tick (*due)(const void *step);
    /* On owners, for what was passed to sweep_answer. */
    void (*take_answer)(struct sweep *sweep, const struct sweep_answer *answer);

    byte_table *emitted;
    struct queues answers;
    uint32_t running; /* the location whose step it is */
};

/* The caller fills in all of the step. */
static inline void *sweep_emit(struct sweep *sweep)
{
    return table_room(sweep->emitted, sweep->step_size);
}

static inline void sweep_answer(struct sweep *sweep, struct sweep_answer answer)
{
    const struct trace *trace = sweep->trace;
    if (answer.kind >= 0 && is_owned(trace, answer.location))
        sweep->take_answer(sweep, &answer);
    else
        *(struct sweep_answer *)queue_room(&sweep->answers, owner_of_location(trace, answer.location),
                                           sizeof answer) = answer;
}

/* Collective. */
void sweep_run(struct sweep *sweep);
