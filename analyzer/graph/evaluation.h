/* One process's part in running the steps of a sweep: its threads, and the signals that they send or await.
 */
#pragma once

#include "analyzer/graph/slots.h"
#include "analyzer/support/heap.h"

/* Precedes the steps that a location has emitted in one turn. */
struct steps_header {
    uint32_t location;
    uint32_t is_last;
    size_t size;
};

/* Answers that tell an owner to stop producing for a thread that lags, and to go on. */
enum { ANSWER_HOLD = -1, ANSWER_RESUME = -2 };

struct runner {
    const char *next, *end;
    const char *fresh, *fresh_end; /* this turn's steps, while older ones come first */
    byte_table backlog;            /* holds the steps that outlived their turn */
    byte_table state;
    uint32_t slot;         /* one more than the one that `next` is blocked on */
    uint32_t also_blocked; /* one more than the next runner on that slot */
    bool has_arrived;      /* at `next` */
    bool has_all_steps, is_finished, is_held, is_newly_blocked;
};

/* Counts of one process, or of all. */
struct tallies {
    uint64_t steps, blocked, finished, held;
    uint64_t news; /* sent in the last round */
};

struct evaluation {
    struct sweep *sweep;
    int evaluator; /* the process that has all threads, or SPREAD */
    uint32_t first_location;
    TABLE(struct runner) runners;
    id_table ready, touched, held;
    struct tallies tallies;

    struct slots slots;

    /* From the first cycle on. Entries of runners that have moved on since are skipped. */
    bool has_cycles;
    TABLE(struct heap_entry) by_due;
    id_table newly_blocked;
};

void evaluation_start(struct evaluation *evaluation, struct sweep *sweep, int evaluator);
void evaluation_free(struct evaluation *evaluation);
/* These two move the threads and their signals, between turns. The first queues them for their new processes,
 * and leaves none. */
void evaluation_pack(struct evaluation *evaluation, int evaluator, struct queues *queues);
void evaluation_unpack(struct evaluation *evaluation, const byte_table *bytes);

/* Takes runs of steps with their headers, which must stay until evaluation_end_turn. */
void evaluation_admit(struct evaluation *evaluation, const byte_table *steps);
/* Runs the threads as far as they get. A process that has all of them also breaks their cycles. */
void evaluation_run(struct evaluation *evaluation);
/* After a turn that was not cut short, threads that did not get to its steps are held. */
void evaluation_end_turn(struct evaluation *evaluation, bool was_cut_short);
