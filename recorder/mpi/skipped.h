/* Counts what happens in a pause, so that matches after it stay in place. */
#pragma once

#include "common/archive_names.h"
#include "recorder/mpi/call.h"
#include "recorder/settings.h"

struct channel {
    uint32_t note;  /* one of the `skipped` notes */
    uint32_t scope; /* the definition of a communicator or window */
    uint32_t in_window;
    uint32_t first, second; /* peer and tag; sources and destinations; or an epoch's group */
};

/* Memory stays bounded: beyond some thousands of channels, the counts go to the journal before the pause
 * ends. */
void count_skipped(const struct call *call, struct channel channel);

static inline bool is_of_messages(struct channel channel)
{
    return channel.note == NOTE_SKIPPED_SENDS || channel.note == NOTE_SKIPPED_RECEIVES;
}

/* The table has a fixed size, so tags share counts. Channels that find no room get no position. */
enum { POSITION_SLOTS = 1 << 16, TAG_BUCKETS = 61 };

struct position {
    uint32_t check, count;
};

extern struct position positions[POSITION_SLOTS];

/* Epochs are counted by window, whatever their groups. */
static inline uint64_t position_key(struct channel channel)
{
    const uint64_t ends = is_of_messages(channel) ? id_pair(channel.first, channel.second % TAG_BUCKETS) : 0;
    return hash_mix(hash_mix(id_pair(channel.scope, channel.note)) ^ ends);
}

static inline uint32_t position_check(uint64_t key)
{
    return (uint32_t)(key >> 32) | 1;
}

/* NULL for a channel that is new, or that lies behind another. */
ALWAYS_INLINE struct position *known_position(struct channel channel)
{
    const uint64_t key = position_key(channel);
    struct position *position = &positions[key % POSITION_SLOTS];
    return position->check == position_check(key) ? position : NULL;
}

void count_position_slowly(const struct call *call, struct channel channel, bool is_recorded);

/* A survey may drop any burst, so there every call is counted, and a recorded one says how many came before
 * it on its channel. `is_recorded` is about this operation. A message gets an attribute for its record, which
 * must come next; anything else gets a note. */
ALWAYS_INLINE void count_position(const struct call *call, struct channel channel, bool is_recorded)
{
    struct position *position = is_recorded || recording.concurrent ? NULL : known_position(channel);
    if (position)
        position->count++;
    else
        count_position_slowly(call, channel, is_recorded);
}

/* The same attribute for a probe, which takes no message. */
void note_next_position(const struct call *call, struct channel channel);

/* Counts the operation as far as that is needed, and returns whether it is to be recorded. */
ALWAYS_INLINE bool takes_place(const struct call *call, struct channel channel)
{
    if (settings.survey)
        count_position(call, channel, call->recorded);
    else if (!call->recorded)
        count_skipped(call, channel);
    return call->recorded;
}

/* Before a thread's first call after a pause: the counts of all threads, and the receives still open. */
void note_what_was_skipped(struct thread *thread);
/* `channel` has a communicator, a peer and a tag. */
void note_message(struct thread *thread, struct channel channel, uint64_t time, uint64_t value);
