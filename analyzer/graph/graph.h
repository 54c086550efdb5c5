/* The dependences between threads. Each process has the part of its own locations, which nothing changes once
 * it is made. Every wait also has a link, so whoever follows the links alone misses no dependence. */
#pragma once

#include "analyzer/graph/link.h"
#include "analyzer/load/trace.h"
#include "patterns/flaw.h"
#include "patterns/pattern.h"

/* Time that a call spent in one pattern. The late thread's segment begins at the moment that was awaited. */
struct wait {
    uint32_t segment;
    uint8_t pattern;
    bool linked;                          /* a link of the replay already stands for this dependence */
    uint8_t flaw;                         /* without which the call would not have waited */
    uint32_t late_location, late_segment; /* the segment is 0 for a completion */
    tick from, to;
};

/* An idle stream waits for its host, but nobody's time is lost by that alone. */
static inline bool counts_as_waiting(const struct wait *wait)
{
    return wait->pattern != PATTERN_DEVICE_IDLE;
}

typedef TABLE(struct wait) wait_table;
typedef TABLE(struct link) link_table;

/* One thread's share of the two tables. */
struct thread_span {
    size_t first_wait, end_wait;
    size_t first_link, end_link;
};

struct graph {
    const struct trace *trace;
    wait_table waits;                  /* the top-level waiting, by segment and without overlaps */
    link_table links;                  /* in link_order */
    TABLE(struct thread_span) threads; /* by owned location */
    id_table sparse_fences;            /* ascending: the calls that links of LINK_PARTNERS could replace */
};

/* Collective. Takes over the tables, of which the waits must be in order already. */
void graph_make(struct graph *graph, const struct trace *trace, wait_table *waits, link_table *links);
void graph_free(struct graph *graph);

static inline const struct thread_span *span_of(const struct graph *graph, uint32_t location)
{
    return &graph->threads.at[location - graph->trace->first_location];
}

/* The process at which the links of one key meet. */
int home_of_link(const struct trace *trace, uint64_t key);
/* The first link that belongs to this owned rank or a later one. */
const struct link *first_link_of(const struct graph *graph, uint32_t rank);
/* NULL if the segment has no waiting. */
const struct wait *last_wait_in(const struct graph *graph, uint32_t segment);
/* The end of a segment's waiting; the segment's start if it has none. */
tick waited_until(const struct graph *graph, uint32_t segment);
/* Whether a sample of an owned thread shows what it did itself: it was recorded then, and not waiting. */
bool shows_own_time(const struct graph *graph, const struct placed_sample *sample);
