/* Writes one thread's records as the events of an OTF2 location. */
#pragma once

#include "common/journal/rank.h"
#include "common/journal/reader.h"

#include <otf2/otf2.h>

struct encoder {
    struct traced_rank *rank;
    OTF2_EvtWriter *writer;
    OTF2_AttributeList *attributes; /* for the next event, which empties it */
    uint64_t first_time, time;      /* of the first event, and of the one being written; never goes back */
    uint64_t last_enter;
    VECTOR(uint32_t) open_regions; /* as the journal numbers them */
    bool paused;
};

/* Checks the record, turns the fields that name definitions into OTF2's ids, and writes it. False when the
 * record makes no sense. */
bool encode_event(struct encoder *encoder, struct record *record);

/* Encodes a record that the journal does not hold, but implies. */
#define ENCODE(encoder, kind, time, ...)                                 \
    encode_implied(encoder, kind, time, (const uint64_t[]){__VA_ARGS__}, \
                   sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
bool encode_implied(struct encoder *encoder, enum event_kind kind, uint64_t time, const uint64_t *fields,
                    size_t count);

/* The kinds in encode_notes.c, which encode_event passes on. */
bool encode_attribute(struct encoder *encoder, uint64_t attribute, uint64_t value);
bool encode_group_note(struct encoder *encoder, const struct record *record);
bool encode_polls(struct encoder *encoder, const struct record *record);

/* Ends a thread's events: its last polls, the rank's pause, what an unfinished thread was doing, and regions
 * never left. `threads` holds the states of all of the rank's threads. */
void encode_ending(struct encoder *encoder, const struct thread_state *threads, uint32_t thread);
