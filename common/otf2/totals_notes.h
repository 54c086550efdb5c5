/* OTF2 has no record for a profile's totals, so in an archive they are a run of notes and counter readings.
 * docs/archive-format.md describes those. */
#pragma once

#include "common/events.h"
#include "common/totals.h"

/* Passes these events to `take`, if that is not NULL, and returns their number. */
uint64_t totals_to_notes(const struct thread_totals *totals,
                         void (*take)(void *context, const struct event *event), void *context);

/* All zeros is ready for a thread's events. Free `totals`. */
struct notes_reader {
    struct thread_totals totals;
    bool is_open;          /* the totals have begun, and not yet ended */
    bool damaged;          /* a note made no sense, or memory ran out */
    struct total *last;    /* the total that was started last, or NULL */
    uint32_t readings_due; /* for that total; further ones are those of the next call */
    uint64_t values[MAX_RECORDED_COUNTERS];
};

/* Give it the notes and counter readings. True when the event is part of the totals; any other event ends
 * them. */
bool notes_to_totals(struct notes_reader *reader, const struct event *event);
