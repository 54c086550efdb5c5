/* What the samples of the selected ranks add up to. */
#pragma once

#include "analyzer/graph/graph.h"
#include "analyzer/load/selection.h"
#include "analyzer/support/sparse_sums.h"

enum { FILE_TICKS = IO_COUNTS, FILE_FIGURES };

struct sampled_profile {
    TABLE(uint64_t) of_context; /* ticks with exactly that stack */
    TABLE(uint64_t) of_rank;    /* by reason, then rank: ticks of its main thread, without its waiting */
    /* On the root. A row is a file's name times FILE_FIGURES, plus an enum io_count or FILE_TICKS; columns
     * are ranks. The figures are the cells' counts. */
    struct sparse_sums files;
};

/* Collective. Fills an all-zero profile. */
void sampled_profile_make(struct sampled_profile *profile, const struct graph *graph,
                          const struct selection *selection);
void sampled_profile_free(struct sampled_profile *profile);
