/* What the steps of causes_find share. */
#pragma once

#include "analyzer/causes/causes.h"
#include "analyzer/causes/usage.h"
#include "patterns/pattern.h"

/* An activity's part in one delay. */
struct share {
    uint32_t activity;
    double fraction;
    float excess_share; /* of the late thread's time in the activity */
} __attribute__((packed, aligned(4)));

/* A wait state, as the late thread's owner sees it. */
struct delay {
    uint32_t segment;      /* begins at the moment that was awaited */
    uint32_t waiter, wait; /* a location, and an index into its owner's waits */
    uint32_t share_count : 24, flaw : 4, linked : 1;
    uint32_t is_of_call : 1; /* it goes to the awaited call, without a comparison */
    uint32_t passes_on : 1;  /* the late thread has waited since */
    uint32_t waiter_was_sampled : 1;
    size_t first_share;
    tick since; /* when the two last synchronized */
    double
        per_tick; /* the fraction that each tick of the late thread's excess and waiting since then takes */
    double cost;  /* ticks, as far as they are booked */
};

struct search {
    const struct graph *graph;
    const struct selection *selection;
    const struct periods *periods;
    struct usage usage;
    TABLE(struct delay) delays; /* sorted by segment */
    TABLE(struct share) shares;
    TABLE(amount) own_direct; /* by activity, then direct column */
    struct causes *found;
    path_table *path; /* or NULL */
};

/* The steps, each collective. */
void find_delays(struct search *search);
void trace_back(struct search *search);
void find_excess(struct search *search);
void find_period_costs(struct search *search);

/* On the root. The rows are activities, and the columns those of a main cause's cells. */
void choose_main_causes(struct search *search, const struct sparse_sums *by_activity);

/* Books `ticks` of waiting on the activities that share the delay. */
void book_cost(struct search *search, struct delay *delay, uint32_t location, double ticks);
