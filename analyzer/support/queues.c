#include "analyzer/support/queues.h"

#include "analyzer/support/batch_sizes.h"

void queues_start(struct queues *queues)
{
    *queues = (struct queues){0};
    TABLE_ZEROS(&queues->to, process_count());
    TABLE_ZEROS(&queues->from, process_count());
    TABLE_ZEROS(&queues->out, process_count());
}

void queues_free(struct queues *queues)
{
    TABLE_EACH (queue, &queues->to)
        TABLE_FREE(queue);
    TABLE_FREE(&queues->to);
    TABLE_FREE(&queues->received);
    TABLE_FREE(&queues->from);
    TABLE_FREE(&queues->out);
}

void queues_copy(struct queues *queues)
{
    for (size_t process = 0; process < queues->to.count; process++)
        queues->out.at[process] = (struct byte_span){queues->to.at[process].at, queues->to.at[process].count};
    require_memory(all_to_all_sizes(queues->out.at, queues->from.at));
    size_t total = 0;
    TABLE_EACH (part, &queues->from)
        total += part->size;
    TABLE_RESERVE(&queues->received, total + 1);
    queues->received.count = 0;
    TABLE_EACH (part, &queues->from)
        part->bytes = table_room(&queues->received, part->size);
    require_memory(all_to_all(queues->out.at, queues->from.at));
}

/* A queue keeps more than its share of room only while in use, so that all together stay near a round's size.
 */
void queues_clear(struct queues *queues)
{
    const size_t share = 4 * batch_sizes.round_bytes / queues->to.count;
    TABLE_EACH (queue, &queues->to) {
        if (queue->count < queue->capacity / 8 && queue->capacity > share)
            TABLE_FREE(queue);
        queue->count = 0;
    }
}

void queues_deliver(struct queues *queues)
{
    queues_copy(queues);
    queues_clear(queues);
}
