/* The offsets that hosts' clocks can have in one stretch of time, given that nothing arrives before it was
 * sent: a system of difference constraints, solved by shortest paths. Host 0 keeps its clock. */
#pragma once

#include "analyzer/support/table.h"

#include <stdbool.h>
#include <stdint.h>

#define UNBOUNDED (INT64_C(1) << 60)

/* offset[from] - offset[to] <= delay */
struct bound {
    uint32_t from, to;
    int64_t delay;
};

/* Set `hosts`, and leave the rest zero. */
struct corridor {
    uint32_t hosts;
    TABLE(struct bound) bounds;
    int64_t slack; /* added to each delay, since clocks also drift within the stretch */
    TABLE(uint32_t) parents, visits;
    TABLE(int64_t) spare;
};

/* Sets the least slack that lets all bounds hold, and gives each host's range; an open end is UNBOUNDED. */
void corridor_solve(struct corridor *corridor, int64_t *lowest, int64_t *highest);
/* Moves offsets that lie in their ranges until they also agree with each other. */
void corridor_reconcile(struct corridor *corridor, int64_t *offsets);
void corridor_free(struct corridor *corridor);

/* Fills `values` with the shortest line through `count` ranges. It starts as near to 0 as it can, and so
 * ends, unless `open_end` lets it run on level. */
void thread_corridors(const int64_t *lowest, const int64_t *highest, size_t count, bool open_end,
                      int64_t *values);
