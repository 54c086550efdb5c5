/* Carries records to the process that owns their subject, in bounded all-to-all rounds, and answers back.
 * Records from one process to another arrive in order. Nothing waits for a particular record, so no trace can
 * make a courier hang. Only one courier may be open at a time, and its callbacks must not send. */
#pragma once

#include "analyzer/support/batch_sizes.h"
#include "analyzer/support/table.h"
#include "analyzer/support/team.h"

#include <stdint.h>
#include <string.h>

enum { COURIER_LARGEST_ANSWER = 256 };

struct mail_room {
    TABLE(byte_table) outboxes;
    TABLE(struct parcel) out, in;
    byte_table inbox, answers;
};

struct courier {
    /* Set by the caller. Sizes are multiples of the records' alignment. A record_size of 0 means that each
     * record begins with its size as a uint32_t. */
    size_t record_size, answer_size;
    void (*receive)(void *context, const void *record, void *answer);
    void (*hear)(void *context, const void *record, const void *answer); /* only with an answer_size */
    void *context;

    int me;
    size_t sent; /* bytes since the last round, local ones too, so that processes reach rounds together */
    struct mail_room room;
};

/* Collective: open, send any number of records, close. */
void courier_open(struct courier *courier);
void courier_close(struct courier *courier);
/* Each courier inherits the buffers of the last, since fresh pages cost more than a round. This frees them.
 */
void courier_free_buffers(void);
/* For courier_send. True while any process has more to send. */
bool courier_round(struct courier *courier, bool more);

static inline void courier_send(struct courier *courier, int process, const void *record, size_t size)
{
    if (process == courier->me) {
        uint64_t answer[COURIER_LARGEST_ANSWER / sizeof(uint64_t)];
        courier->receive(courier->context, record, answer);
        if (courier->hear)
            courier->hear(courier->context, record, answer);
    } else {
        byte_table *outbox = &courier->room.outboxes.at[process];
        TABLE_RESERVE(outbox, outbox->count + size);
        memcpy(outbox->at + outbox->count, record, size);
        outbox->count += size;
    }
    courier->sent += size;
    if (courier->sent >= batch_sizes.round_bytes)
        courier_round(courier, true);
}

/* Collective. Appends everyone's bytes to the leader's `all`, in process order. */
void gather_bytes(const void *bytes, size_t size, byte_table *all);
