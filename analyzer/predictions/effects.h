/* What some changes do to the threads' own time. */
#pragma once

#include "analyzer/predictions/changes.h"
#include "analyzer/predictions/visits.h"

/* A visit takes `factor` times as long as it did, and `added` ticks more. Of that time, the share `movable`
 * is subject to its period's handover. */
struct effect {
    double factor, added, movable;
};

/* In one period, a thread gives away a share of what is movable, or takes on work for each tick that it
 * waited. */
struct handover {
    double given, per_waited;
};

typedef TABLE(struct handover) handover_table; /* by owned location, then period */

struct effects {
    TABLE(struct effect) of_group;
    handover_table handovers;
    double balanced;  /* ticks that a thread has of the balanced work */
    uint64_t samples; /* the most of one thread that told where a target is; 0 if no target needs any */
};

enum balancing {
    BALANCE_TOTALS,  /* the same share of each visit moves, so that all threads have the same sum */
    BALANCE_VISITS,  /* all visits become alike */
    BALANCE_PERIODS, /* in each period, work goes to the threads that waited then */
    BALANCINGS
};

/* Collective. Overwrites `effects`. Time is scaled before it is balanced, and goes to the first balancing
 * that names it. */
void effects_make(struct effects *effects, const struct visits *visits, const struct change *changes,
                  size_t count, enum balancing balancing);
void effects_free(struct effects *effects);

/* balance.c. Collective. Adds to the effects the time that `pool` gives as a share of each group, with the
 * same sum. */
void balance(struct effects *effects, const struct visits *visits, const double *pool,
             enum balancing balancing);
/* handover.c. The same, for BALANCE_PERIODS. It can be applied only once. */
void hand_over(struct effects *effects, const struct visits *visits, const double *pool);
