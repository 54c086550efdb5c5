/* A replayed trace that stays in memory, and answers the page's questions. The root asks, and every process
 * answers for its own threads. */
#pragma once

#include "analyzer/export/flows.h"
#include "analyzer/pipeline/origins.h"
#include "analyzer/pipeline/replayed.h"
#include "analyzer/view/tiles.h"

struct viewer {
    struct replayed run;
    struct kept_diagnosis diagnosis;
    struct saved_result *result; /* only the root has one */
    struct origins origins;
    struct tile_index index;
    flow_table flows; /* by receiver, then time */
};

struct question {
    enum { ASK_PICTURE, ASK_CHAIN, ASK_NOTHING_MORE } kind;
    uint32_t first, end; /* locations */
    tick from, to;
    uint32_t rows, columns; /* that a picture may have */
    uint32_t pattern; /* a chain is that of the longest wait in sight, of this pattern if there is one */
};

/* Collective. `viewer` must be all zeros, must not move, and must be closed either way. */
bool viewer_open(struct viewer *viewer, const struct analysis_options *options);
/* On the root: a new tree, which is null where no wait is in sight. */
json_t *viewer_ask(struct viewer *viewer, struct question question);
/* Collective. The other processes answer questions until the root has come here. */
void viewer_close(struct viewer *viewer, bool is_open);

/* drawing.c, collective. The root's picture lies in the pool of `parts`. */
struct saved_picture draw_picture(const struct viewer *viewer, struct result *parts,
                                  const struct question *question);
