#include "recorder/mpi/requests.h"

#include "recorder/mpi/mpi_thread.h"

/* How many slots of a shared handle are searched for the one with the right address. */
enum { MAX_RING_SEARCH = 16 };

static uint32_t index_of(struct found_request found)
{
    return (uint32_t)((struct request_slot *)found.request - mpi_of(found.owner)->requests.slots.at);
}

static void publish(struct thread *owner, uint32_t index, const struct request *request)
{
    static const uint8_t pending_kinds[] = {[REQUEST_SEND] = OPERATION_SEND,
                                            [REQUEST_RECEIVE] = OPERATION_RECEIVE,
                                            [REQUEST_COLLECTIVE] = OPERATION_COLLECTIVE,
                                            [REQUEST_NEIGHBORS] = OPERATION_COLLECTIVE,
                                            [REQUEST_ONE_SIDED] = OPERATION_TARGET,
                                            [REQUEST_IO] = OPERATION_NONE};
    if (index >= MAX_VISIBLE_REQUESTS)
        return;
    const uint32_t kind = request->active ? pending_kinds[request->kind] : OPERATION_NONE;
    owner->state->requests[index].what =
        (struct operation){kind, request->scope, kind == OPERATION_COLLECTIVE ? request->tag : request->peer,
                           request->tag, request->id};
}

static void release_slot(struct thread *owner, uint32_t index)
{
    struct request_table *table = &mpi_of(owner)->requests;
    struct request_slot *slot = &table->slots.at[index];
    if (slot->next == index) {
        id_map_take(&table->oldest, slot->key);
    } else {
        table->slots.at[slot->previous].next = slot->next;
        table->slots.at[slot->next].previous = slot->previous;
        struct id_slot *oldest = id_map_probe(&table->oldest, slot->key);
        if (oldest->value == index)
            oldest->value = slot->next;
    }
    slot->address = NULL;
    slot->next = table->first_free;
    table->first_free = index;
    if (index < MAX_VISIBLE_REQUESTS) {
        owner->state->requests[index].what.kind = OPERATION_NONE;
        owner->state->requests[index].waiter = 0;
    }
}

/* Such a request has a handle of its own. If that turns up again, it was freed in a callback of MPI, where
 * nothing is followed; unless another thread is just now completing it. */
static bool is_stale(const struct request *request)
{
    return !recording.concurrent && (request->persistent || request->kind == REQUEST_RECEIVE);
}

static bool add(struct thread *thread, uint64_t key, const void *address, const struct request *request)
{
    struct request_table *table = &mpi_of(thread)->requests;
    uint32_t oldest = id_map_get(&table->oldest, key);
    if (oldest != ID_NONE && is_stale(&table->slots.at[oldest].request)) {
        release_slot(thread, oldest);
        oldest = id_map_get(&table->oldest, key);
    }
    if (table->first_free == ID_NONE) {
        if (!VECTOR_PUSH(&table->slots, (struct request_slot){.next = ID_NONE}))
            return false;
        table->first_free = (uint32_t)table->slots.count - 1;
    }
    const uint32_t index = table->first_free;
    if (oldest == ID_NONE && !id_map_put(&table->oldest, key, index))
        return false;
    struct request_slot *slots = table->slots.at, *slot = &slots[index];
    table->first_free = slot->next;
    slot->request = *request;
    slot->key = key;
    slot->address = address;
    slot->previous = oldest == ID_NONE ? index : slots[oldest].previous;
    slot->next = oldest == ID_NONE ? index : oldest;
    slots[slot->previous].next = slots[slot->next].previous = index;
    publish(thread, index, request);
    return true;
}

void requests_add(struct thread *thread, uint64_t key, const void *address, const struct request *request)
{
    lock_if_concurrent(&mpi_of(thread)->lock);
    const bool added = add(thread, key, address, request);
    unlock_if_concurrent(&mpi_of(thread)->lock);
    if (!added)
        recording_had_memory(false);
}

static inline struct request *find_in(struct mpi_thread *mpi, uint64_t key, const void *address)
{
    lock_if_concurrent(&mpi->lock);
    struct request_slot *slots = mpi->requests.slots.at;
    const uint32_t oldest = id_map_get(&mpi->requests.oldest, key);
    if (oldest == ID_NONE) {
        unlock_if_concurrent(&mpi->lock);
        return NULL;
    }
    uint32_t index = oldest;
    for (int steps = 0; slots[index].address != address; steps++)
        if ((index = slots[index].next) == oldest || steps == MAX_RING_SEARCH)
            return &slots[oldest].request;
    return &slots[index].request;
}

struct found_request requests_find(struct thread *thread, uint64_t key, const void *address)
{
    struct found_request found = {find_in(mpi_of(thread), key, address), thread};
    for (uint32_t i = 0; !found.request && i < thread_count(); i++) {
        found.owner = thread_at(i);
        struct mpi_thread *mpi = mpi_of(found.owner);
        if (mpi && found.owner != thread)
            found.request = find_in(mpi, key, address);
    }
    return found;
}

void requests_unlock(struct found_request found)
{
    publish(found.owner, index_of(found), found.request);
    unlock_if_concurrent(&mpi_of(found.owner)->lock);
}

void requests_remove(struct found_request found)
{
    release_slot(found.owner, index_of(found));
    unlock_if_concurrent(&mpi_of(found.owner)->lock);
}

void requests_mark_awaited(struct thread *thread, uint64_t key, const void *address)
{
    const struct found_request found = requests_find(thread, key, address);
    if (!found.request)
        return;
    if (index_of(found) < MAX_VISIBLE_REQUESTS)
        found.owner->state->requests[index_of(found)].waiter = thread->state->serial;
    unlock_if_concurrent(&mpi_of(found.owner)->lock);
}
