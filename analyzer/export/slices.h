/* A thread's timeline as nested slices: its call paths, with the waits inside the calls. */
#pragma once

#include "analyzer/graph/graph.h"
#include "analyzer/load/selection.h"

enum slice_kind { SLICE_FUNCTION, SLICE_ACTIVITY, SLICE_WAIT };

struct slice {
    enum slice_kind kind;
    uint32_t subject; /* a path, an activity, or an index into the replay's waits */
    tick begin, end;
};

typedef TABLE(struct slice) slice_table;

/* Replaces `slices` by those of an owned location within the selected time; each precedes those inside it. */
void cut_slices(slice_table *slices, const struct graph *graph, const struct selection *selection,
                uint32_t location);
