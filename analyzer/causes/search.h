/* What the steps of causes_find share. */
#pragma once

#include "analyzer/causes/causes.h"
#include "analyzer/causes/usage.h"
#include "analyzer/graph/counterparts.h"
#include "patterns/pattern.h"

/* An activity's part in one delay. */
struct share {
    uint32_t activity;
    uint32_t counterpart; /* the activity of the waiting thread that it was compared with */
    double fraction;
    float excess_share; /* of the late thread's time in the activity */
} __attribute__((packed, aligned(4)));

/* What the late thread of a wait state did since the two last synchronized, as its owner keeps it. */
struct stretch {
    uint32_t segment; /* begins at the moment that was awaited */
    uint32_t location;
    uint32_t waits : 31; /* that ended with it */
    uint32_t is_on_path : 1;
    union {
        tick since;
        tick path_end; /* once it is found to be on the critical path */
    };
} __attribute__((packed, aligned(4)));

/* What lies behind a wait state. */
struct delay {
    tick since, until; /* when the two last synchronized; the moment that was awaited */
    double
        per_tick; /* the fraction that each tick of the late thread's excess and waiting since then takes */
    double cost;  /* ticks: the selected ones of the wait, and after trace_back also those passed on to it */
    size_t first_share;
    uint32_t stretch; /* an index into those of the late thread's owner */
    uint32_t share_count : 30;
    uint32_t passes_on : 1; /* the late thread has waited since */
    uint32_t late_was_sampled : 1;
};

struct search {
    const struct graph *graph;
    const struct selection *selection;
    const struct periods *periods;
    struct usage usage;
    struct counterparts lone;   /* of the delay at hand */
    TABLE(struct delay) delays; /* beside the graph's waits */
    TABLE(struct stretch) stretches;
    TABLE(struct share) shares;
    TABLE(amount) own_direct; /* by activity, then direct column */
    struct causes *found;
    path_table *path; /* or NULL */
};

/* The steps, each collective. */
void find_sync_points(struct search *search); /* the first half of the next */
void find_delays(struct search *search);
void trace_back(struct search *search);
void find_excess(struct search *search);
void find_period_costs(struct search *search);

/* On the root. The rows are activities, and the columns those of a main cause's cells. */
void choose_main_causes(struct search *search, const struct sparse_sums *by_activity);
