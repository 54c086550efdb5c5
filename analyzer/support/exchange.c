#include "analyzer/support/exchange.h"

static struct exchange_buffers spare;

void exchange_open(struct exchange *exchange)
{
    exchange->me = process_index();
    exchange->sent = 0;
    exchange->buffers = spare;
    spare = (struct exchange_buffers){0};
    if (exchange->buffers.records.to.count)
        return;
    queues_start(&exchange->buffers.records);
    queues_start(&exchange->buffers.answers);
}

static void receive_from(struct exchange *exchange, int process)
{
    const struct byte_span records = exchange->buffers.records.from.at[process];
    for (size_t at = 0; at < records.size;) {
        const void *record = records.bytes + at;
        exchange->receive(exchange->context, record,
                          exchange->take_answer
                              ? queue_room(&exchange->buffers.answers, process, exchange->answer_size)
                              : NULL);
        at += exchange->record_size ? exchange->record_size : *(const uint32_t *)record;
    }
}

/* Answers return in the order of their records, so they need no labels. */
static void return_answers(struct exchange *exchange)
{
    queues_deliver(&exchange->buffers.answers);
    const char *answer = exchange->buffers.answers.received.at;
    TABLE_EACH (queue, &exchange->buffers.records.to)
        for (size_t at = 0; at < queue->count; at += exchange->record_size, answer += exchange->answer_size)
            exchange->take_answer(exchange->context, queue->at + at, answer);
}

bool exchange_round(struct exchange *exchange, bool more)
{
    queues_copy(&exchange->buffers.records);
    for (int process = 0; process < process_count(); process++)
        receive_from(exchange, process);
    if (exchange->take_answer)
        return_answers(exchange);
    queues_clear(&exchange->buffers.records);
    exchange->sent = 0;
    return all_reduce_one(REDUCE_OR, more);
}

void exchange_close(struct exchange *exchange)
{
    while (exchange_round(exchange, false))
        continue;
    spare = exchange->buffers;
}

void exchange_free_buffers(void)
{
    queues_free(&spare.records);
    queues_free(&spare.answers);
}
