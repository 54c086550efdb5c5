/* The waiting between the OpenMP threads of one rank, which all belong to this process. */
#pragma once

#include "analyzer/replay/replay.h"

/* Steps of some kinds, in the order of their id and number. */
typedef TABLE(struct thread_step) step_table;

struct thread_replay {
    struct replay *replay;
    const struct trace *trace;
    uint32_t rank;
    const struct thread_step *first, *end; /* the rank's steps, thread by thread */
    step_table chosen;
};

/* Fills `chosen` with the usable steps of up to two kinds. */
void choose_steps(struct thread_replay *threads, enum thread_step_kind one, enum thread_step_kind other);
/* The beginning of a segment of this rank. */
struct moment moment_at(const struct thread_replay *threads, uint32_t segment);
void match_threads(struct thread_replay *threads, enum match_kind kind, uint32_t segment,
                   struct moment partner, bool linked);

void replay_mutexes(struct thread_replay *threads);
void replay_tasks(struct thread_replay *threads);
