/* On the root: what a hop's excess has to do with the findings, and with the samples of the whole run. */
#pragma once

#include "analyzer/chains/hops.h"
#include "analyzer/result/values.h"

struct origins {
    const struct trace *trace;
    const struct saved_result *saved;
    struct id_map causes; /* by activity */
    struct id_map shares; /* by finding and activity: the place in the finding's `causes` */
};

void origins_start(struct origins *origins, const struct trace *trace, const struct saved_result *saved,
                   const id_table *cause_activities);
void origins_free(struct origins *origins);

/* The share of the chain's first wait that the finding explains at this hop. What the stretch's own samples
 * show counts for more than what is only likely. */
double explained_share(const struct origins *origins, size_t finding, const struct hop *hop);
/* Where a chain ends: with this finding if it explains any of the hop, and else with the main excess. */
struct saved_origin origin_value(const struct origins *origins, struct result *parts, const struct hop *hop,
                                 uint32_t finding);
