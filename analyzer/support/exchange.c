#include "analyzer/support/exchange.h"

static struct exchange_buffers spare;

void exchange_open(struct exchange *exchange)
{
    exchange->me = process_index();
    exchange->sent = 0;
    exchange->buffers = spare;
    spare = (struct exchange_buffers){0};
    if (exchange->buffers.outgoing.count)
        return;
    TABLE_ZEROS(&exchange->buffers.outgoing, process_count());
    TABLE_ZEROS(&exchange->buffers.out, process_count());
    TABLE_ZEROS(&exchange->buffers.in, process_count());
}

/* Gives each span, whose size is set, its room at the end of `store`. */
static void lay_out(struct byte_span *spans, byte_table *store)
{
    size_t total = store->count;
    for (int process = 0; process < process_count(); process++)
        total += spans[process].size;
    TABLE_RESERVE(store, total + 1);
    for (int process = 0; process < process_count(); process++) {
        spans[process].bytes = store->at + store->count;
        store->count += spans[process].size;
    }
}

static void receive_all(struct exchange *exchange)
{
    exchange->buffers.answers.count = 0;
    if (exchange->take_answer)
        TABLE_RESERVE(&exchange->buffers.answers,
                      exchange->buffers.incoming.count / exchange->record_size * exchange->answer_size);
    TABLE_RESERVE(&exchange->buffers.answers, 1);
    char *answer = exchange->buffers.answers.at;
    for (size_t at = 0; at < exchange->buffers.incoming.count; answer += exchange->answer_size) {
        const void *record = exchange->buffers.incoming.at + at;
        exchange->receive(exchange->context, record, answer);
        at += exchange->record_size ? exchange->record_size : *(const uint32_t *)record;
    }
}

/* Answers return in the order of their records, so they need no labels. */
static void return_answers(struct exchange *exchange)
{
    for (int process = 0; process < process_count(); process++) {
        exchange->buffers.out.at[process].size =
            exchange->buffers.in.at[process].size / exchange->record_size * exchange->answer_size;
        exchange->buffers.in.at[process].size =
            exchange->buffers.outgoing.at[process].count / exchange->record_size * exchange->answer_size;
    }
    exchange->buffers.incoming.count = 0;
    lay_out(exchange->buffers.out.at, &exchange->buffers.answers);
    lay_out(exchange->buffers.in.at, &exchange->buffers.incoming);
    require_memory(all_to_all(exchange->buffers.out.at, exchange->buffers.in.at));

    const char *answer = exchange->buffers.incoming.at;
    TABLE_EACH (queue, &exchange->buffers.outgoing)
        for (size_t at = 0; at < queue->count; at += exchange->record_size, answer += exchange->answer_size)
            exchange->take_answer(exchange->context, queue->at + at, answer);
}

bool exchange_round(struct exchange *exchange, bool more)
{
    for (int process = 0; process < process_count(); process++)
        exchange->buffers.out.at[process] = (struct byte_span){exchange->buffers.outgoing.at[process].at,
                                                               exchange->buffers.outgoing.at[process].count};
    require_memory(all_to_all_sizes(exchange->buffers.out.at, exchange->buffers.in.at));
    exchange->buffers.incoming.count = 0;
    lay_out(exchange->buffers.in.at, &exchange->buffers.incoming);
    require_memory(all_to_all(exchange->buffers.out.at, exchange->buffers.in.at));
    receive_all(exchange);
    if (exchange->take_answer)
        return_answers(exchange);

    /* A queue keeps more than its share of room only while in use, so that all together stay near a round's
     * size. */
    TABLE_EACH (queue, &exchange->buffers.outgoing) {
        if (queue->count < queue->capacity / 8 &&
            queue->capacity > 4 * batch_sizes.round_bytes / (size_t)process_count())
            TABLE_FREE(queue);
        queue->count = 0;
    }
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
    TABLE_EACH (queue, &spare.outgoing)
        TABLE_FREE(queue);
    TABLE_FREE(&spare.outgoing);
    TABLE_FREE(&spare.out);
    TABLE_FREE(&spare.in);
    TABLE_FREE(&spare.incoming);
    TABLE_FREE(&spare.answers);
}

void gather_bytes(const void *bytes, size_t size, byte_table *all)
{
    TABLE(struct byte_span) out = {0}, in = {0};
    TABLE_ZEROS(&out, process_count());
    TABLE_ZEROS(&in, process_count());
    out.at[0] = (struct byte_span){(char *)bytes, size};
    require_memory(all_to_all_sizes(out.at, in.at));
    lay_out(in.at, all);
    require_memory(all_to_all(out.at, in.at));
    TABLE_FREE(&out);
    TABLE_FREE(&in);
}
