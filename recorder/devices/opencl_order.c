/* An event stands for a set of work: that of its command, or for a marker, all that the marker awaits. */
#include "recorder/devices/opencl_queues.h"

#include "common/id_map.h"
#include "recorder/recording.h"

#include <stdlib.h>
#include <string.h>

struct known_event {
    uint64_t queue; /* its serial */
    work_ids ids;
};

/* An entry lasts until another event gets its handle, which spares a wrapper for every release. */
static VECTOR(struct known_event) known_events;
static struct id_map event_of_handle;

void add_work_id(work_ids *ids, uint64_t id)
{
    if (id)
        recording_had_memory(VECTOR_PUSH(ids, id));
}

void add_work_of_events(work_ids *ids, const struct queue *queue, const cl_event *events, size_t count)
{
    for (size_t i = 0; events && i < count; i++) {
        const uint32_t index = id_map_get(&event_of_handle, (uintptr_t)events[i]);
        const struct known_event *known = index == ID_NONE ? NULL : &known_events.at[index];
        if (!known || (queue && queue->in_order && known->queue == queue->serial))
            continue;
        for (size_t k = 0; k < known->ids.count; k++)
            add_work_id(ids, known->ids.at[k]);
    }
}

void add_work_of_queue(work_ids *ids, const struct queue *queue)
{
    for (size_t i = 0; i < queue->gate.count; i++)
        add_work_id(ids, queue->gate.at[i]);
    if (queue->in_order) {
        add_work_id(ids, queue->last_work);
        return;
    }
    /* Which stream the pending work will be on is not known yet. */
    for (size_t i = 0; i < queue->streams.count; i++)
        add_work_id(ids, queue->streams.at[i].last_work);
    for (size_t i = queue->first_pending; i < queue->pending.count; i++)
        add_work_id(ids, queue->pending.at[i].work.id);
}

static int by_id(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

void trim_work_ids(work_ids *ids, size_t most)
{
    if (ids->count < 2)
        return;
    qsort(ids->at, ids->count, sizeof *ids->at, by_id);
    size_t distinct = 1;
    for (size_t i = 1; i < ids->count; i++)
        if (ids->at[i] != ids->at[distinct - 1])
            ids->at[distinct++] = ids->at[i];
    ids->count = distinct < most ? distinct : most;
    memmove(ids->at, ids->at + distinct - ids->count, ids->count * sizeof *ids->at);
}

void bind_event(cl_event event, const struct queue *queue, const uint64_t *ids, size_t count)
{
    uint32_t index = id_map_get(&event_of_handle, (uintptr_t)event);
    if (index == ID_NONE) {
        index = (uint32_t)known_events.count;
        if (!count || !recording_had_memory(VECTOR_PUSH(&known_events, (struct known_event){0}) &&
                                            id_map_put(&event_of_handle, (uintptr_t)event, index)))
            return;
    }
    struct known_event *known = &known_events.at[index];
    known->queue = queue ? queue->serial : 0;
    known->ids.count = 0;
    for (size_t i = 0; i < count; i++)
        add_work_id(&known->ids, ids[i]);
}
