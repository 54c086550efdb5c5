/* Reads one thread's counters, and the notes that stand for its events in a profile. */
#pragma once

#include "analyzer/load/timeline_builder.h"

struct total_place {
    uint32_t frame, enclosing; /* frames */
};

/* All zeros is a new reader. */
struct measure_reader {
    struct {
        bool known;
        uint32_t segment; /* the first that the next gain belongs to */
        uint64_t value;
    } counters[MAX_COUNTERS];

    bool in_totals, counts_calls;
    tick totals_end; /* of the totals so far */
    TABLE(struct total_place) places;
};

void measure_reader_begin(struct measure_reader *reader);
void measure_reader_free(struct measure_reader *reader);

void read_counters(struct measure_reader *reader, struct timeline_builder *timeline,
                   const struct event *event);
/* For the notes from NOTE_THROTTLED to NOTE_BYTES_FROM. False for one that makes no sense. */
bool read_measure_note(struct measure_reader *reader, struct timeline_builder *timeline,
                       const struct event *note);

static inline bool is_measure_note(const struct event *note)
{
    return note->subject >= NOTE_THROTTLED && note->subject <= NOTE_BYTES_FROM;
}
