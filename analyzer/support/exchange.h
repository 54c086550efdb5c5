/* Carries records to the process that owns their subject, in bounded all-to-all rounds, and answers back.
 * Records from one process to another arrive in order. Nothing waits for a particular record, so no trace can
 * make an exchange hang. Only one exchange may be open at a time, and its callbacks must not send. */
#pragma once

#include "analyzer/support/batch_sizes.h"
#include "analyzer/support/queues.h"

#include <stdint.h>
#include <string.h>

enum { EXCHANGE_LARGEST_ANSWER = 256 };

struct exchange_buffers {
    struct queues records, answers;
};

struct exchange {
    /* Set by the caller. Sizes are multiples of the records' alignment. A record_size of 0 means that each
     * record begins with its size as a uint32_t. */
    size_t record_size, answer_size;
    void (*receive)(void *context, const void *record, void *answer);
    void (*take_answer)(void *context, const void *record, const void *answer); /* only with an answer_size */
    void *context;

    int me;
    size_t sent; /* bytes since the last round, local ones too, so that processes reach rounds together */
    struct exchange_buffers buffers;
};

/* Collective: open, send any number of records, close. */
void exchange_open(struct exchange *exchange);
void exchange_close(struct exchange *exchange);
/* Each exchange inherits the buffers of the last, since fresh pages cost more than a round. This frees them.
 */
void exchange_free_buffers(void);
/* For exchange_send. True while any process has more to send. */
bool exchange_round(struct exchange *exchange, bool more);

static inline void exchange_send(struct exchange *exchange, int process, const void *record, size_t size)
{
    if (process == exchange->me) {
        uint64_t answer[EXCHANGE_LARGEST_ANSWER / sizeof(uint64_t)];
        exchange->receive(exchange->context, record, answer);
        if (exchange->take_answer)
            exchange->take_answer(exchange->context, record, answer);
    } else {
        memcpy(queue_room(&exchange->buffers.records, process, size), record, size);
    }
    exchange->sent += size;
    if (exchange->sent >= batch_sizes.round_bytes)
        exchange_round(exchange, true);
}
