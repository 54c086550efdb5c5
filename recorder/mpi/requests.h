/* Open requests, and messages that a matching probe has claimed. Each lies in the table of the thread that
 * made it, and any thread can find it. The thread's state shows them to a hang diagnosis.
 *
 * A third of a small message's cost is here, so the usual cases are inlined. */
#pragma once

#include "recorder/mpi/mpi_thread.h"

/* A request whose table is locked, until requests_unlock or requests_remove. */
struct found_request {
    struct request *request; /* NULL when there is none; nothing is locked then */
    struct thread *owner;
    struct id_slot *handle;
    uint32_t index;
};

/* The handle that the library gives to every send that is complete at once, or MPI_REQUEST_NULL. Only a
 * survey looks for it, since most of its requests have no record that waits for their end. */
extern MPI_Request finished_send;
void requests_find_finished_send(MPI_Comm comm);

/* For the functions below. */
struct id_slot *requests_make_room(struct thread *thread, uint64_t key);
struct found_request requests_find_elsewhere(const struct thread *thread, uint64_t key, const void *address);

ALWAYS_INLINE void publish_request(struct thread *owner, uint32_t index, const struct request *request)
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

ALWAYS_INLINE void release_request(struct thread *owner, struct id_slot *handle, uint32_t index)
{
    request_table_unlink(&mpi_of(owner)->requests, handle, index);
    if (index < MAX_VISIBLE_REQUESTS) {
        owner->state->requests[index].what.kind = OPERATION_NONE;
        owner->state->requests[index].waiter = 0;
    }
}

/* Such a request has a handle of its own. If that turns up again, it was freed in a callback of MPI, where
 * nothing is followed; unless another thread is just now completing it. */
ALWAYS_INLINE bool has_stale_request(const struct request_table *table, const struct id_slot *handle)
{
    if (handle->value == ID_NONE || recording.concurrent)
        return false;
    const struct request *request = &table->slots.at[handle->value].request;
    return request->persistent || request->kind == REQUEST_RECEIVE;
}

ALWAYS_INLINE bool requests_have_room(const struct request_table *table, const struct id_slot *handle)
{
    return handle->used && table->first_free != ID_NONE && !has_stale_request(table, handle);
}

/* Into a locked table that has room. */
ALWAYS_INLINE void requests_put(struct thread *thread, struct id_slot *handle, const void *address,
                                const struct request *request)
{
    struct request_table *table = &mpi_of(thread)->requests;
    const uint32_t index = request_table_link(table, handle, address);
    copy_new_request(&table->slots.at[index].request, request);
    publish_request(thread, index, request);
}

/* False when memory ran out. */
ALWAYS_INLINE bool requests_add(struct thread *thread, uint64_t key, const void *address,
                                const struct request *request)
{
    if (key == HANDLE_KEY(finished_send) && !request->recorded && request->kind != REQUEST_RECEIVE &&
        !request->persistent)
        return true;
    struct mpi_thread *mpi = mpi_of(thread);
    struct request_table *table = &mpi->requests;
    lock_if_concurrent(&mpi->lock);
    struct id_slot *handle = id_map_probe(&table->oldest, key);
    if (UNLIKELY(!requests_have_room(table, handle)))
        handle = requests_make_room(thread, key);
    if (handle)
        requests_put(thread, handle, address, request);
    unlock_if_concurrent(&mpi->lock);
    if (!handle)
        recording_had_memory(false);
    return handle;
}

ALWAYS_INLINE struct found_request requests_find_in(struct thread *owner, uint64_t key, const void *address)
{
    struct mpi_thread *mpi = mpi_of(owner);
    lock_if_concurrent(&mpi->lock);
    struct id_slot *handle = id_map_probe(&mpi->requests.oldest, key);
    const uint32_t index = request_table_find(&mpi->requests, handle, address);
    if (index != ID_NONE)
        return (struct found_request){&mpi->requests.slots.at[index].request, owner, handle, index};
    unlock_if_concurrent(&mpi->lock);
    return (struct found_request){0};
}

ALWAYS_INLINE struct found_request requests_find(struct thread *thread, uint64_t key, const void *address)
{
    const struct found_request found = requests_find_in(thread, key, address);
    return UNLIKELY(!found.request) ? requests_find_elsewhere(thread, key, address) : found;
}

/* Publishes changes to the request. */
void requests_unlock(struct found_request found);

ALWAYS_INLINE void requests_remove(struct found_request found)
{
    release_request(found.owner, found.handle, found.index);
    unlock_if_concurrent(&mpi_of(found.owner)->lock);
}

/* Notes for a hang diagnosis that the thread's current call waits for the request. */
ALWAYS_INLINE void requests_mark_awaited(struct thread *thread, uint64_t key, const void *address)
{
    const struct found_request found = requests_find(thread, key, address);
    if (!found.request)
        return;
    if (found.index < MAX_VISIBLE_REQUESTS)
        found.owner->state->requests[found.index].waiter = thread->state->serial;
    unlock_if_concurrent(&mpi_of(found.owner)->lock);
}
