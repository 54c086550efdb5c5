/* Queues a rank's receives, or exposure epochs, by the channel that they take from, in posting order. */
#pragma once

#include "analyzer/load/traffic.h"
#include "common/id_map.h"

struct channel_key {
    uint32_t receiver, sender, scope, tag;
};

struct channel {
    struct channel_key key;
    uint32_t head;    /* the next entry to be matched, or ID_NONE */
    uint32_t skipped; /* places of a MESSAGE_SKIPPED head that are used up */
    uint32_t started; /* for a walk over the entries: one more than the latest receive */
    bool surplus;     /* more was sent than received */
};

/* Set `entries`, and leave the rest zero. */
struct channels {
    const struct message *entries;
    TABLE(uint32_t) next; /* beside `entries` */
    TABLE(struct channel) all;
    TABLE(uint32_t) slots; /* a hash table of indices into `all`, plus one */
};

/* Queues the entries first..end of one receiver. */
void channels_add(struct channels *channels, uint32_t receiver, size_t first, size_t end);
/* NULL when nothing was queued. */
struct channel *channel_find(const struct channels *channels, struct channel_key key);
/* Takes the head for up to `*places` messages, and lowers that by as many as it held; a probe holds none.
 * Returns the entry, or ID_NONE when the queue is empty. */
uint32_t channel_take(const struct channels *channels, struct channel *channel, uint32_t *places);
void channels_free(struct channels *channels);
