/* Corrects a loaded trace's times, before it is analyzed. docs/clocks.md describes both methods. */
#pragma once

#include "analyzer/replay/replay.h"

/* Times are ticks. An uncertainty is how far a host's clock may still be from that of rank 0. */
struct drift {
    uint32_t hosts; /* 0 when no estimate was made */
    tick largest;   /* 0 when the clocks were left alone */
    tick uncertainty, worst_uncertainty;
    double coverage; /* the share of hosts and stretches of time that have an uncertainty at all */
};

/* The same in every process. */
struct clocks {
    bool examined, logical;
    uint64_t violations; /* before any correction */
    tick largest_shift;  /* by the logical clock */
    struct drift drift;
};

/* Collective. Removes drift from Tarry's recordings of several hosts, and with `logical` the violations of
 * the clock condition from any trace. */
void clocks_correct(struct clocks *clocks, struct trace *trace, bool logical);
/* Whether the next function can take the place of that one, which saves a replay where the clocks are right.
 */
bool clocks_can_follow_replay(const struct trace *trace, bool logical);
/* Collective, right after replay_run. True if times have changed, so that the replay is void. */
bool clocks_correct_after(struct clocks *clocks, struct trace *trace, const struct replay *replay);

/* The two methods, both collective. Each changes trace->times. The graph is from replay_order. */
void remove_drift(struct drift *drift, struct trace *trace, const link_table *links);
/* Returns the largest shift. */
tick run_logical_clock(struct trace *trace, const struct graph *graph);
