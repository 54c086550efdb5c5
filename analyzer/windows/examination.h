/* What the steps of windows_examine share. */
#pragma once

#include "analyzer/load/window_calls.h"
#include "analyzer/windows/windows.h"

/* A call, with its selected time. */
struct timed_call {
    struct window_call call;
    bool is_selected;
    tick own, waited;
    struct wait *waits, *end_wait;
};

/* Sets of id_pair(scope, target), for the targets of owned ranks. */
struct crowded_targets {
    struct id_map hot, counters;
};

enum { MAX_CALLS_OF_EPOCH = 4 };

/* A thread's last operation, and the calls since. */
struct series {
    uint32_t operation, last_call, scope;
    bool is_alone; /* one of those calls completed just that operation */
    size_t count;
    struct {
        uint32_t call, target;
        tick own;
    } calls[MAX_CALLS_OF_EPOCH];
};

struct examination {
    struct windows *windows;
    struct replay *replay;
    const struct trace *trace;
    id_table function_of; /* by activity: the first with the same name */
    struct crowded_targets crowded;
    TABLE(struct series) series;  /* by owned location */
    size_t next_wait, next_fence; /* where the last ones were found */

    /* Of the rank at hand. */
    uint32_t rank;
    tick call_cost;     /* of recording */
    id_table creations; /* by place */
};

/* The first two are collective. */
void find_places(struct examination *examination);
void find_crowded_targets(struct crowded_targets *crowded, const struct trace *trace);
void find_flaws(struct examination *examination, const struct timed_call *call);

/* A wait for progress belongs to the rank that it waited for. */
static inline bool is_of_late_rank(const struct wait *wait)
{
    return wait->pattern == PATTERN_WAIT_FOR_PROGRESS;
}

static inline tick selected_wait(const struct examination *examination, const struct wait *wait)
{
    const struct selection *selection = examination->replay->selection;
    return selection->ranks.at[examination->rank]
               ? overlap(wait->from, wait->to, selection->begin, selection->end)
               : 0;
}
