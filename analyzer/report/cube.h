/* The three dimensions of a .cubex file, shared by its XML description and its data files. */
#pragma once

#include "analyzer/report/call_tree.h"

#include <stdio.h>

struct cube_metric {
    const char *name, *title, *description;
    size_t depth;                 /* in the metric tree; metrics are listed depth first */
    struct saved_site_list sites; /* borrowed: those whose time it holds, its children's included */
};

struct cube {
    const struct saved_result *result;
    size_t bins, bin_ranks; /* a location is one bin of ranks */
    TABLE(struct cube_metric) metrics;
    struct call_tree calls;
    TABLE(size_t) call_ids;      /* by node: its number, depth first, which is also its row of data */
    TABLE(size_t) location_bins; /* by location id; locations are numbered host by host */
};

/* Writes anchor.xml, and fills `call_ids` and `location_bins` on the way. */
void cube_describe(FILE *out, struct cube *cube);
