/* A thread's timeline as nested slices: its call paths, with the waits inside the calls, and the sampled
 * functions. */
#pragma once

#include "analyzer/graph/graph.h"
#include "analyzer/load/selection.h"

enum slice_kind { SLICE_FUNCTION, SLICE_ACTIVITY, SLICE_WAIT, SLICE_SAMPLES };

struct slice {
    enum slice_kind kind;
    uint32_t subject; /* a path, an activity, an index into the graph's waits, or a context or ID_NONE */
    tick begin, end;
    uint32_t reason; /* of samples */
};

typedef TABLE(struct slice) slice_table;

/* Replaces `slices` by those of an owned location within the selected time; each precedes those inside it. */
void cut_slices(slice_table *slices, const struct graph *graph, const struct selection *selection,
                uint32_t location);
