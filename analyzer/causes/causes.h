/* From wait states back to what made them; docs/causes.md has the method. */
#pragma once

#include "analyzer/causes/profile.h"

enum { PREDICTIONS = 3 };
/* Who waited for the activity directly. */
enum { OTHER_RANKS, OWN_THREADS, DIRECT_COLUMNS };

/* An activity's part in one delay. */
struct share {
    uint32_t activity;
    double fraction;
} __attribute__((packed, aligned(4)));

/* A wait state, as the late thread's owner sees it. */
struct delay {
    uint32_t segment;      /* begins at the moment that was awaited */
    uint32_t waiter, wait; /* a location, and an index into its owner's waits */
    uint32_t share_count : 31, linked : 1;
    size_t first_share;
    tick since;      /* when the two last synchronized */
    double per_tick; /* the fraction that each tick of the late thread's own waiting since then takes */
};

struct causes {
    struct replay *replay;
    struct usage usage;
    TABLE(struct delay) delays; /* sorted by segment */
    TABLE(struct share) shares;
    TABLE(amount) own_direct; /* by activity, then direct column */

    /* The results, on the root. Rows are activities. */
    struct profile profile;
    struct sparse_sums costs;          /* columns are ranks */
    struct sparse_sums direct_costs;   /* has the direct columns */
    struct sparse_sums critical_path;  /* columns are bins */
    struct sparse_sums critical_ranks; /* one row, whose columns are ranks */
    uint32_t balanced[PREDICTIONS];    /* the activities that cost most, or ID_NONE */
    double predicted[PREDICTIONS];     /* ticks of the wall with each of them balanced */
    double ideal_wall;                 /* ticks on a network that takes no time */
};

/* Collective. Takes a settled replay, and uses up its links. */
void causes_find(struct causes *causes, struct replay *replay);
void causes_free(struct causes *causes);

/* The stages, each collective. */
void find_delays(struct causes *causes);
void trace_back(struct causes *causes);
void replay_ideally(struct causes *causes);

/* Books `ticks` of waiting on the activities that share the delay. */
void book_cost(struct causes *causes, const struct delay *delay, uint32_t location, double ticks);
