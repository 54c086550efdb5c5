/* What some changes do to the threads' own time. */
#pragma once

#include "analyzer/predictions/changes.h"
#include "analyzer/predictions/visits.h"

/* A visit takes `factor` times as long as it did, and `added` ticks more. */
struct effect {
    double factor, added;
};

struct effects {
    TABLE(struct effect) of_group;
    TABLE(double) per_waited; /* by owned location: work that it takes on, for each tick that it waited */
    double balanced;          /* ticks that a thread has of the balanced work */
    uint64_t samples; /* the most of one thread that told where a target is; 0 if no target needs any */
};

/* Balancing moves a share of each visit, or else makes all visits alike. */
enum balancing { BALANCE_TOTALS, BALANCE_VISITS };

/* Collective. Overwrites `effects`. Time is scaled before it is balanced, and goes to the first balancing
 * that names it. */
void effects_make(struct effects *effects, const struct visits *visits, const struct change *changes,
                  size_t count, enum balancing balancing);
void effects_free(struct effects *effects);

/* balance.c. Collective. Adds to the effects the time that `pool` gives as a share of each group, with the
 * same sum. */
void balance(struct effects *effects, const struct visits *visits, const double *pool,
             enum balancing balancing);
