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
/* A survey may drop any burst, so there every call is counted, and a recorded one says how many came before
 * it on its channel. `is_recorded` is about this operation. A message gets an attribute for its record, which
 * must come next; anything else gets a note. */
void count_position(const struct call *call, struct channel channel, bool is_recorded);
/* The same attribute for a probe, which takes no message. */
void note_next_position(const struct call *call, struct channel channel);

/* Counts the operation as far as that is needed, and returns whether it is to be recorded. */
static inline bool takes_place(const struct call *call, struct channel channel)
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
