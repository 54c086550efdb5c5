/* From wait states back to what made them; docs/causes.md has the method. */
#pragma once

#include "analyzer/causes/excess.h"
#include "analyzer/causes/period_costs.h"
#include "analyzer/graph/graph.h"
#include "analyzer/load/selection.h"
#include "analyzer/support/sparse_sums.h"

/* Who waited for the activity directly. */
enum { OTHER_RANKS, OWN_THREADS, DIRECT_COLUMNS };

/* On the root. Rows are activities. */
struct causes {
    struct sparse_sums costs;        /* columns are ranks */
    struct sparse_sums direct_costs; /* has the direct columns */
    struct sparse_sums
        flaw_costs; /* the part of `costs` that came through waits with a flaw; columns are those */
    struct sparse_sums
        host_costs; /* the part that is a rank's waiting for its own device; columns are ranks */
    struct sparse_sums critical_path;  /* columns are bins */
    struct sparse_sums critical_ranks; /* one row, whose columns are ranks */
    struct excess excess;
    struct period_costs by_period;
};

struct path_stretch {
    uint32_t location;
    tick from, to;
};

typedef TABLE(struct path_stretch) path_table;

/* Collective. `path`, unless it is NULL, gets the owned threads' stretches of the critical path. */
void causes_find(struct causes *causes, const struct graph *graph, const struct selection *selection,
                 const struct periods *periods, path_table *path);
void causes_free(struct causes *causes);
