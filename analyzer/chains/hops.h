/* Follows single waits back. A hop compares the waiting and the late thread since they last synchronized, as
 * the delay costs do. The chain goes on with the late thread's longest wait in that stretch. */
#pragma once

#include "analyzer/chains/pieces.h"

enum { HOP_PARTS = 8, FEWEST_SAMPLES = 3 };

/* The time of an activity in one sampled function and for one reason, or else without samples. */
struct part {
    uint32_t activity, context; /* the second is the main line's, or ID_NONE */
    uint32_t reason, samples;
    tick ticks;
};

struct hop {
    uint32_t chain, number;   /* from 0 */
    uint32_t location, index; /* the wait's thread, and its place among its owner's waits */
    struct wait wait;
    uint32_t activity, late_activity; /* the call that waited, and the one that was awaited */
    uint32_t segments;                /* how far the comparison may look back */
    uint32_t next;                    /* the index of that longest wait, or ID_NONE */
    double weight;                    /* the share of the chain's first wait that this one explains */
    tick since, until;                /* the late thread's stretch */
    tick waited, excess;              /* in it: its own waiting, and its time beyond the waiting thread's */
    struct part parts[HOP_PARTS];     /* of the excess, largest first; the rest have no ticks */
};

typedef TABLE(struct hop) hop_table;

struct chain_limits {
    uint32_t hops;
    uint32_t segments; /* of a whole chain, after which each hop gets a few hundred */
};

/* The beginning of a chain at a wait of an owned location. */
struct hop first_hop(const struct graph *graph, uint32_t chain, uint32_t location, size_t index);
/* Collective. Empties `starts`. Each hop is added where its late thread is owned. */
void follow_chains(const struct graph *graph, hop_table *starts, struct chain_limits limits, hop_table *hops);
/* Collective. The root gets everyone's hops, by chain and number. */
void gather_hops(hop_table *hops);

/* Whether the late thread lost more time by waiting than by what it did. */
static inline bool passes_on(const struct hop *hop)
{
    return hop->waited > hop->excess;
}

/* `ticks` of the late thread's stretch, as a share of the hop's wait. */
static inline double share_of_hop(const struct hop *hop, double ticks)
{
    return ticks > 0 ? ticks / (double)(hop->waited + hop->excess) : 0;
}

/* The activity with the most excess, as one part. It has the largest part's function and reason if enough
 * samples show the activity. */
struct part main_part(const struct hop *hop);
/* The samples of all parts of an activity. */
uint32_t samples_of(const struct hop *hop, uint32_t activity);
