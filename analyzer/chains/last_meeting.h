/* When the two threads of one wait last synchronized, by the rules of docs/causes.md. The search for causes
 * learns that for all waits in one pass; this looks back from one, and no further than `segments`. */
#pragma once

#include "analyzer/graph/graph.h"

/* What the waiting thread's owner knows. */
tick last_meeting_of_waiter(const struct graph *graph, uint32_t location, const struct wait *wait,
                            uint32_t segments);
/* The late thread's owner moves that on. */
tick last_meeting(const struct graph *graph, uint32_t waiter, const struct wait *wait, uint32_t segments,
                  tick since);
