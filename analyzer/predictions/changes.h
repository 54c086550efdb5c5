/* What could be changed about a run. Every process holds the same changes. */
#pragma once

#include "analyzer/load/trace.h"
#include "patterns/flaw.h"

/* Time that no sample stands for has a reason of its own. */
enum { UNSAMPLED = SAMPLED_REASONS, ANY_REASON = (2 << UNSAMPLED) - 1 };

/* Some of the threads' time. An empty table adds nothing, and limits nothing. */
struct target {
    TABLE(float) of_activity;      /* the share of each */
    TABLE(bool) of_node;           /* the samples with this stack, in any activity */
    TABLE(bool) of_callee;         /* by string: the samples in this function of a library */
    TABLE(bool) ranks, activities; /* only in these */
    unsigned reasons;              /* only these, a bit for each */
};

enum change_kind {
    CHANGE_SCALE,     /* the target takes `amount` times as long */
    CHANGE_REMOVE,    /* it takes no time, and its calls wait for nobody */
    CHANGE_BALANCE,   /* it is shared evenly */
    CHANGE_LATENCY,   /* each message takes `amount` ticks longer */
    CHANGE_BANDWIDTH, /* bytes move `amount` times as fast */
};

struct change {
    enum change_kind kind;
    double amount;
    struct target target;
    enum flaw flaw; /* whose waits go, too */
};

typedef TABLE(struct change) change_table;

static inline bool can_be_dropped(const struct activity *activity)
{
    return activity->kind == ACTIVITY_CALL || activity->kind == ACTIVITY_DEVICE_CALL;
}

/* Each adds to a target. The first takes a table by string, and adds those functions and regions with all
 * that they call or launch, though the calls of MPI and other runtimes only `with_calls`. */
void target_add_named(struct target *target, const struct trace *trace, const bool *is_named,
                      bool with_calls);
void target_add_activity(struct target *target, const struct trace *trace, uint32_t activity, double share);
void target_add_everywhere(struct target *target, const struct trace *trace);

/* By string: whether a function, a region or a callee has this name. Collective. The caller frees it. */
bool *list_code_names(const struct trace *trace);

/* Collective. Gives every process the root's. */
void changes_broadcast(change_table *changes);
void changes_free(change_table *changes);
