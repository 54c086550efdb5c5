/* Two threads may do the same work between different MPI calls, as when one sends first and the other
 * receives. So where each has computation in one function that the other lacks, the two are compared with
 * each other. */
#pragma once

#include "analyzer/graph/graph.h"

/* An activity in which only one of the two threads spent time. */
struct lone_activity {
    uint32_t activity;
    uint32_t counterpart; /* the other thread's, or ID_NONE */
    tick ticks;
};

typedef TABLE(struct lone_activity) lone_table;

struct counterparts {
    lone_table late, waiter;
};

static inline bool can_have_counterpart(const struct trace *trace, uint32_t activity)
{
    return trace->activities.all.at[activity].kind == ACTIVITY_BETWEEN;
}

static inline void add_lone_activity(lone_table *side, uint32_t activity, tick ticks)
{
    TABLE_PUSH(side, (struct lone_activity){activity, ID_NONE, ticks});
}

/* Pairs them off. The order in which they were added does not matter. */
void find_counterparts(struct counterparts *lone, const struct trace *trace);
/* The activity itself where it has none. */
uint32_t counterpart_of(const lone_table *side, uint32_t activity);
void counterparts_free(struct counterparts *lone);
