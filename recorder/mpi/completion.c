/* The calls that end requests: Wait, Test, Cancel and Request_free. */
#include "recorder/mpi/hooks.h"
#include "recorder/mpi/skipped.h"

#include <stdlib.h>
#include <string.h>

static __attribute__((noinline)) void watch_in_general(struct call *call, int count,
                                                       const MPI_Request *requests)
{
    struct thread *thread = call->thread;
    struct mpi_thread *mpi = mpi_of(thread);
    const size_t size = count > 0 && requests ? (size_t)count : 0;
    call->watched = 0;
    if (!VECTOR_RESERVE(&mpi->watched, size) || !VECTOR_RESERVE(&mpi->statuses, size)) {
        recording_had_memory(false);
        return;
    }
    call->watched = size;
    const bool is_repeat = mpi->watched_serial == thread->state->serial && mpi->watched.count == size;
    const bool marks = call->quick_site == ID_NONE; /* quick polls leave it to the timed ones */
    for (size_t i = 0; i < size; i++) {
        if (marks && requests[i] != MPI_REQUEST_NULL &&
            (!is_repeat || mpi->watched.at[i].handle != requests[i]))
            requests_mark_awaited(thread, HANDLE_KEY(requests[i]), &requests[i]);
        mpi->watched.at[i] = (struct watched_request){.handle = requests[i], .slot = ID_NONE};
    }
    mpi->watched.count = size;
    mpi->watched_at = requests;
    mpi->watched_serial = marks ? thread->state->serial : 0;
}

/* False where one of them is not the thread's own, or is not shown to a hang diagnosis. */
ALWAYS_INLINE bool watch_own_requests(struct thread_state *state, const struct mpi_thread *mpi, size_t count,
                                      const MPI_Request *requests)
{
    const struct request_table table = mpi->requests;
    const uint64_t serial = state->serial;
    struct watched_request *watched = mpi->watched.at;
    for (const MPI_Request *request = requests; request < requests + count; request++, watched++) {
        watched->slot = SLOT_NOT_NEEDED;
        if ((watched->handle = *request) == MPI_REQUEST_NULL)
            continue;
        struct id_slot *entry = watched->entry = id_map_probe(&table.oldest, HANDLE_KEY(*request));
        const uint32_t slot = request_table_find(&table, entry, request);
        if (LIKELY(slot < MAX_VISIBLE_REQUESTS))
            state->requests[watched->slot = slot].waiter = serial;
        else if (slot != ID_NONE || *request != finished_send)
            return false;
    }
    return true;
}

/* The usual case needs no lock and no more room. */
void watch_new_requests(struct call *call, int count, const MPI_Request *requests)
{
    struct thread_state *state = call->thread->state;
    struct mpi_thread *mpi = mpi_of(call->thread);
    const size_t size = (size_t)count;
    if (UNLIKELY(!requests || size > mpi->watched.capacity || size > mpi->statuses.capacity ||
                 mpi->watched_serial == state->serial || call->quick_site != ID_NONE ||
                 recording.concurrent || !watch_own_requests(state, mpi, size, requests))) {
        watch_in_general(call, count, requests);
        return;
    }
    call->watched = mpi->watched.count = size;
    mpi->watched_at = requests;
    mpi->watched_serial = state->serial;
}

bool none_was_active(struct call *call)
{
    const struct mpi_thread *mpi = mpi_of(call->thread);
    for (size_t i = 0; i < call->watched; i++) {
        if (mpi->watched.at[i].handle == MPI_REQUEST_NULL)
            continue;
        const struct found_request found =
            requests_find(call->thread, HANDLE_KEY(mpi->watched.at[i].handle), &mpi->watched_at[i]);
        if (!found.request)
            return false;
        const bool active = found.request->active;
        requests_unlock(found);
        if (active)
            return false;
    }
    return true;
}

/* Also for a receive that will never be seen to complete, which has no status. */
static void note_unrecorded_receive(const struct call *call, const struct request *request, uint32_t peer,
                                    uint32_t tag)
{
    struct channel channel = {NOTE_SKIPPED_RECEIVES, request->scope, false, peer, tag};
    if (settings.survey) {
        count_position(call, channel, false);
    } else if (request->recorded) {
        channel.note = NOTE_UNSEEN_RECEIVE;
        note_message(call->thread, channel, call->leave, request->id);
    } else {
        count_skipped(call, channel);
    }
}

static bool was_cancelled(const struct request *request, const MPI_Status *status)
{
    int cancelled = 0;
    if (request->cancel_asked)
        PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

ALWAYS_INLINE void record_completion(const struct call *call, const struct request *request,
                                     const MPI_Status *status)
{
    const uint32_t peer = (uint32_t)status->MPI_SOURCE, tag = (uint32_t)status->MPI_TAG;
    const uint32_t no_root = OTF2_COLLECTIVE_ROOT_NONE + ROOT_BIAS;
    if (was_cancelled(request, status)) {
        if (request->recorded)
            RECORD_LATE(call, EVENT_REQUEST_CANCELLED, request->id);
        return;
    }
    if (!call->recorded || !request->recorded) {
        if (request->kind == REQUEST_RECEIVE)
            note_unrecorded_receive(call, request, peer, tag);
        return;
    }
    switch ((enum request_kind)request->kind) {
    case REQUEST_SEND:
        RECORD_LATE(call, EVENT_ISEND_COMPLETE, request->id);
        break;
    case REQUEST_RECEIVE:
        takes_place(call, (struct channel){NOTE_SKIPPED_RECEIVES, request->scope, false, peer, tag});
        RECORD_LATE(call, EVENT_IRECV, peer, request->scope, tag, bytes_in_status(status), request->id);
        break;
    case REQUEST_COLLECTIVE:
    case REQUEST_NEIGHBORS:
        RECORD_LATE(call, EVENT_COLLECTIVE_COMPLETE, request->operation, request->scope,
                    request->kind == REQUEST_NEIGHBORS ? no_root : request->peer, request->sent,
                    request->received, request->id);
        break;
    case REQUEST_ONE_SIDED:
        RECORD_LATE(call, EVENT_RMA_COMPLETE_LOCAL, request->scope, request->id);
        break;
    case REQUEST_IO:
        RECORD_LATE(call, EVENT_IO_COMPLETE, request->scope, bytes_in_status(status), request->id);
        break;
    }
}

/* False when the handle has no active request. */
ALWAYS_INLINE bool take_request(const struct call *call, uint64_t key, const void *address,
                                struct request *request)
{
    const struct found_request found = requests_find(call->thread, key, address);
    if (!found.request)
        return false;
    *request = *found.request;
    found.request->active = false;
    if (request->persistent)
        requests_unlock(found);
    else
        requests_remove(found);
    return request->active;
}

/* Libraries leave the status of an MPI_Isendrecv or a partitioned receive unset, so the receive's own
 * arguments come first. */
static void complete_by_arguments(const struct call *call, const struct request *request,
                                  const MPI_Status *status)
{
    if (!status)
        return;
    MPI_Status known = *status;
    if (request->peer != ID_NONE)
        known.MPI_SOURCE = (int)request->peer;
    if (request->tag != ID_NONE)
        known.MPI_TAG = (int)request->tag;
    if (request->partitioned && request->kind == REQUEST_RECEIVE)
        PMPI_Status_set_elements_x(&known, MPI_BYTE, (MPI_Count)request->received);
    record_completion(call, request, &known);
}

static __attribute__((noinline)) void complete_rare_request(struct call *call, struct request request,
                                                            uint64_t key, const void *address,
                                                            const MPI_Status *status)
{
    complete_by_arguments(call, &request, status);
    if (request.shares_handle && take_request(call, key, address, &request))
        complete_by_arguments(call, &request, status);
}

/* A status of NULL stands for a request that failed. */
void complete_request(struct call *call, uint64_t key, const void *address, const MPI_Status *status)
{
    struct request request;
    if (!take_request(call, key, address, &request))
        return;
    if (request.shares_handle || request.partitioned)
        complete_rare_request(call, request, key, address, status);
    else if (status)
        record_completion(call, &request, status);
}

ALWAYS_INLINE void complete_watched(struct call *call, int index, int result, const MPI_Status *status)
{
    const struct mpi_thread *mpi = mpi_of(call->thread);
    if (index < 0 || (size_t)index >= call->watched || mpi->watched.at[index].handle == MPI_REQUEST_NULL)
        return;
    const bool succeeded = result == MPI_SUCCESS || took_message(result);
    if (succeeded || mpi->watched_at[index] == MPI_REQUEST_NULL)
        complete_request(call, HANDLE_KEY(mpi->watched.at[index].handle), &mpi->watched_at[index],
                         succeeded ? status : NULL);
}

/* An index of NULL stands for the only request. */
void record_one_done(struct call *call, int result, const int *index, const MPI_Status *status)
{
    complete_watched(call, index ? *index : 0, result, status);
}

static bool has_statuses(int result)
{
    int class = result;
    if (result != MPI_SUCCESS)
        PMPI_Error_class(result, &class);
    return class == MPI_SUCCESS || class == MPI_ERR_IN_STATUS;
}

void record_all_done(struct call *call, int result, const MPI_Status *statuses)
{
    const size_t count = has_statuses(result) ? call->watched : 0;
    for (size_t i = 0; i < count; i++)
        complete_watched(call, (int)i, result == MPI_SUCCESS ? result : statuses[i].MPI_ERROR, &statuses[i]);
}

void record_some_done(struct call *call, int result, const int *count, const int *indices,
                      const MPI_Status *statuses)
{
    if (!call->watched || !has_statuses(result) || *count == MPI_UNDEFINED)
        return;
    for (int i = 0; i < *count; i++)
        complete_watched(call, indices[i], result == MPI_SUCCESS ? result : statuses[i].MPI_ERROR,
                         &statuses[i]);
}

void record_cancel(struct call *call, const MPI_Request *request)
{
    const struct found_request found = requests_find(call->thread, HANDLE_KEY(*request), request);
    if (found.request) {
        found.request->cancel_asked = true;
        requests_unlock(found);
    }
}

void record_request_free(struct call *call)
{
    const struct mpi_thread *mpi = mpi_of(call->thread);
    const struct found_request found =
        call->watched ? requests_find(call->thread, HANDLE_KEY(mpi->watched.at[0].handle), mpi->watched_at)
                      : (struct found_request){0};
    if (!found.request)
        return;
    const struct request request = *found.request;
    requests_remove(found);
    if (request.partitioned && request.kind == REQUEST_RECEIVE)
        free(request.arrived);
    if (!request.active)
        return;
    /* The outcome stays unknown. A receive that was cancelled first has most likely matched nothing. */
    if (request.kind == REQUEST_RECEIVE && request.cancel_asked) {
        if (request.recorded)
            RECORD_LATE(call, EVENT_REQUEST_CANCELLED, request.id);
    } else if (request.kind == REQUEST_RECEIVE && request.peer != ID_NONE && request.tag != ID_NONE) {
        note_unrecorded_receive(call, &request, request.peer, request.tag);
    } else if (request.kind == REQUEST_SEND && request.recorded && call->recorded) {
        RECORD_LATE(call, EVENT_ISEND_COMPLETE, request.id);
    }
}
