/* The timelines at a lower resolution. A tile sums a group of threads over a stretch of time.
 *
 * Ranks and time are zoomed apart, so the index has several levels of the same size: from narrow groups with
 * long stretches to wide groups with short ones. A drawing is added up from a level whose tiles are no larger
 * than its own. Where there is none, so little is in sight that the timelines themselves are read. */
#pragma once

#include "analyzer/causes/causes.h"
#include "analyzer/chains/pieces.h"
#include "patterns/pattern.h"

/* In place of a pattern, this plus an activity stands for a call that never returned. */
enum { STUCK_PATTERN = PATTERN_COUNT };

/* Ticks. */
struct tile {
    float computing, calls, waiting, critical;
    struct vote subject; /* of the computing, as in pictures.h; samples outvote what has none */
    struct vote pattern;
};

typedef TABLE(struct tile) tile_table;

/* Row r has the locations from r * threads on, and column c the ticks from begin + c * width on. */
struct grid {
    uint32_t threads; /* a power of two */
    uint32_t first_row, rows, columns;
    tick begin, width;
    tile_table tiles;
};

/* Of the owned threads. */
struct tile_index {
    const struct graph *graph;
    const path_table *path; /* by location, then time */
    TABLE(struct grid) levels;
};

/* Collective. The levels cover begin..end. */
void tile_index_make(struct tile_index *index, const struct graph *graph, const path_table *path, tick begin,
                     tick end);
void tile_index_free(struct tile_index *index);

/* Collective. Takes a grid without tiles, and may move its columns' edges onto those of a level, so that it
 * covers a little more. The root gets the tiles. */
void fill_grid(const struct tile_index *index, struct grid *grid);

/* The first stretch of an owned location's part of the path that ends after `time`; `end` gets the end of
 * that part. */
const struct path_stretch *path_from(const path_table *path, uint32_t location, tick time,
                                     const struct path_stretch **end);
