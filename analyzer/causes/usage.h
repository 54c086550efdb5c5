/* What a thread did in a stretch of time: ticks by activity, with waiting kept apart, except for a device. */
#pragma once

#include "analyzer/graph/graph.h"

/* Running sums at every `stride`-th segment of a thread, made once long stretches of it are asked about
 * often. Without them, a master that serves P workers would cost P segments for each of its waits. */
struct checkpoints {
    size_t first_activity, first_sum;
    uint32_t activities, stride;
};

struct thread_index {
    size_t last_asked; /* questions come nearly in order */
    size_t visited;    /* segments, over all questions */
    struct checkpoints checkpoints;
};

struct usage {
    const struct trace *trace;
    const struct graph *graph;
    TABLE(struct thread_index) threads; /* by owned location */
    id_table checkpoint_activities;
    TABLE(tick) checkpoint_sums;

    /* The answer, which grows until usage_clear. An activity may be listed with no ticks. */
    TABLE(tick) ticks;
    TABLE(bool) listed;
    id_table activities;
    tick waiting;
};

void usage_start(struct usage *usage, const struct graph *graph);
void usage_free(struct usage *usage);

/* Adds an owned location's time from..to, whose end lies in or just before the segment `near`. */
void usage_add(struct usage *usage, uint32_t location, tick from, tick to, uint32_t near);
void usage_clear(struct usage *usage);

static inline void usage_add_ticks(struct usage *usage, uint32_t activity, tick ticks)
{
    if (!usage->listed.at[activity]) {
        usage->listed.at[activity] = true;
        usage->activities.at[usage->activities.count++] = activity;
    }
    usage->ticks.at[activity] += ticks;
}

/* The index of the location's first wait in or after the segment. */
size_t first_wait_from(const struct usage *usage, uint32_t location, uint32_t segment);
