/* Bytes for other processes, which all deliver in one step. The caller bounds how many there are; for a
 * stream of records without a bound, there is exchange.h. */
#pragma once

#include "analyzer/support/parallel.h"
#include "analyzer/support/table.h"

struct queues {
    TABLE(byte_table) to;         /* by process */
    byte_table received;          /* by the last delivery, in the order of the processes */
    TABLE(struct byte_span) from; /* each one's part of that */
    TABLE(struct byte_span) out;
};

void queues_start(struct queues *queues);
void queues_free(struct queues *queues);

/* Room at the end of a queue, which is valid until that queue grows again. */
static inline void *queue_room(struct queues *queues, int process, size_t size)
{
    return table_room(&queues->to.at[process], size);
}

/* Collective. Leaves the queues as they are. */
void queues_copy(struct queues *queues);
void queues_clear(struct queues *queues);
/* Collective. Both in turn. */
void queues_deliver(struct queues *queues);
