/* Counts what happens in a pause, so that matches after it stay in place. */
#pragma once

#include "common/archive_names.h"
#include "recorder/mpi/call.h"

struct channel {
    uint32_t note;  /* one of the `skipped` notes */
    uint32_t scope; /* the definition of a communicator or window */
    uint32_t in_window;
    uint32_t first, second; /* peer and tag; sources and destinations; or an epoch's group */
};

/* Memory stays bounded: beyond some thousands of channels, the counts go to the journal before the pause
 * ends. */
void count_skipped(const struct call *call, struct channel channel);
/* Before a thread's first call after a pause: the counts of all threads, and the receives still open. */
void note_what_was_skipped(struct thread *thread);
/* `channel` has a communicator, a peer and a tag. */
void note_message(struct thread *thread, struct channel channel, uint64_t time, uint64_t value);
