/* The signals of a sweep, by key. Those of one key meet at its home. Any other process adds up its own
 * threads' signals before it sends them there, and asks once for all of its threads that await the key. */
#pragma once

#include "analyzer/graph/sweep.h"

enum { SPREAD = -1 }; /* in place of a process that has all threads and keys */

struct slot {
    uint64_t key;
    uint32_t signals, readers;    /* away from home, those that it has not been told of */
    uint32_t needed, all_readers; /* 0 until a step awaits the key */
    uint32_t blocked;             /* one more than a runner; on a free slot, than the next free one */
    uint32_t askers;              /* one more than an index */
    bool is_used, is_home, is_complete, has_asked, has_news;
    double lanes[]; /* undefined while it has no signal and is not complete */
};

/* A process that waits for a slot to be complete. */
struct asker {
    int process;
    uint32_t next;
};

struct slots {
    const struct sweep *sweep;
    int home; /* of all keys, or SPREAD */
    byte_table all;
    size_t size; /* of one */
    struct id_map ids;
    TABLE(struct asker) askers;
    uint32_t free_slot, free_asker; /* one more than an index */
    id_table with_news;
    id_table completed; /* that have blocked runners; the caller empties this */
    struct queues news;
};

void slots_start(struct slots *slots, const struct sweep *sweep, int home);
void slots_free(struct slots *slots);

static inline uint32_t slots_count(const struct slots *slots)
{
    return (uint32_t)(slots->all.count / slots->size);
}

/* Valid until the next slot is made. */
static inline struct slot *slot_at(const struct slots *slots, uint32_t id)
{
    return (struct slot *)(slots->all.at + id * slots->size);
}

/* A step's arrival, with its signal if it has one. Returns the slot of its key. */
uint32_t slots_arrive(struct slots *slots, const struct link *link, const double *signal);
/* The departure of a step from a complete slot. */
void slots_depart(struct slots *slots, uint32_t id);
/* Makes do with the signals so far. */
void slots_force(struct slots *slots, uint32_t id);

/* Collective. One round between the processes, once no runner is ready. Returns the records that this one
 * sent. */
size_t slots_trade(struct slots *slots);
/* These two give the keys other homes. The second takes a copy of a slot, and ignores who was blocked on it.
 */
void slots_clear(struct slots *slots, int home);
void slots_adopt(struct slots *slots, const struct slot *slot);
