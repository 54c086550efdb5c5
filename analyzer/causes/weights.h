/* What the steps of find_excess share. */
#pragma once

#include "analyzer/causes/search.h"

/* A sample's part in the delays of one late rank: positive on the late thread, negative on one that waited.
 */
struct weighted_sample {
    size_t sample;
    uint32_t late_rank;
    uint32_t activity; /* of the late thread */
    double ticks;
};

typedef TABLE(struct weighted_sample) weighted_table;

static inline enum side side_of(const struct weighted_sample *weighted)
{
    return weighted->ticks > 0 ? LATE : WAITER;
}

/* A place is a node or a function, with a reason. */
static inline uint64_t place_of(uint32_t node_or_function, enum reason reason)
{
    return (uint64_t)node_or_function * SAMPLED_REASONS + reason;
}

/* The columns of `facts`. The cell of LATE_TICKS counts samples too, and the rest are for one flag each. */
enum { FACT_LATE_TICKS, FACT_FIRST_FLAG };

enum { PERIODS = 12 }; /* equal parts of the whole run, whatever is selected */

/* Gathered sums, whose rows are the places of functions; the first seven have one for each side of such a
 * place. */
struct excess_sums {
    struct sparse_sums by_rank, by_activity; /* the second counts samples too */
    struct sparse_sums by_period, by_course_period;
    struct sparse_sums squares; /* of the weights, by activity; it counts unbroken visits */
    struct sparse_sums probed,
        probes; /* by activity: the weights of samples with a probe, and those times it */
    struct sparse_sums facts, by_context, by_subject;
};

/* Collective. The late threads' samples come first, and each thread's are in order of time. */
void weigh_samples(const struct search *search, weighted_table *weighted);
/* By the places of nodes: chooses the node that answers for each one's samples. `own` has those samples
 * alone. */
void choose_functions(const struct functions *functions, const struct sides *own, uint32_t *chosen);
/* On the root: keeps the places whose excess is beyond chance, and shares the activities' costs among them.
 */
void share_costs(struct excess *excess, const struct search *search, const struct excess_sums *sums);
