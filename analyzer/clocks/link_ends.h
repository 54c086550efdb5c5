/* The evidence for drift: a sample of the messages and collectives that cross hosts, kept at their homes. */
#pragma once

#include "analyzer/clocks/clocks.h"
#include "common/min_max.h"

/* The run, cut into equal stretches. */
struct stretches {
    tick begin, length;
    uint32_t count;
};

static inline uint32_t stretch_of(const struct stretches *stretches, tick time)
{
    return (uint32_t)min_u64((time - earlier(time, stretches->begin)) / stretches->length,
                             stretches->count - 1);
}

/* A host's last Enter that signals the key, or its first Leave that awaits it. */
struct link_end {
    uint64_t key;
    tick time;
    uint32_t host, awaits;
};

typedef TABLE(struct link_end) end_table;

/* Collective. Sorted by key; within a key, those that signal come first, by host. */
void gather_link_ends(end_table *ends, const struct trace *trace, const link_table *links,
                      const uint32_t *host_of_rank, const struct stretches *stretches);
