/* Reads one thread's counters, and a profile's totals. */
#pragma once

#include "analyzer/load/timeline_builder.h"

/* All zeros is a new reader. */
struct measure_reader {
    struct {
        bool known;
        uint32_t segment; /* the first that the next gain belongs to */
        uint64_t value;
    } counters[MAX_COUNTERS];
};

void read_counters(struct measure_reader *reader, struct timeline_builder *timeline,
                   const struct event *event);
/* These two are false where something makes no sense. The rest is still taken. */
bool read_totals(struct measure_reader *reader, struct timeline_builder *timeline,
                 const struct thread_totals *totals);
bool mark_throttled(struct trace *trace, uint32_t region);
