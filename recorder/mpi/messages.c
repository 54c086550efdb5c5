/* Sends, receives and probes. */
#include "recorder/define.h"
#include "recorder/mpi/hooks.h"
#include "recorder/mpi/starts.h"

#include <errno.h>

/* The trace shows where each message came from, but not that it could have come from elsewhere. */
static void note_any_source(void)
{
    static atomic_bool is_noted;
    if (atomic_load_explicit(&is_noted, memory_order_relaxed) || atomic_exchange(&is_noted, true))
        return;
    const int saved_errno = errno;
    define_number(PROPERTY_ANY_SOURCE, 1);
    errno = saved_errno;
}

static uint32_t peer_field(int peer)
{
    if (peer == MPI_ANY_SOURCE)
        note_any_source();
    return peer == MPI_ANY_SOURCE ? ID_NONE : (uint32_t)peer;
}

static uint32_t tag_field(int tag)
{
    return tag == MPI_ANY_TAG ? ID_NONE : (uint32_t)tag;
}

bool took_message(int result)
{
    int class = result;
    if (result != MPI_SUCCESS)
        PMPI_Error_class(result, &class);
    return class == MPI_SUCCESS || class == MPI_ERR_TRUNCATE;
}

/* `call->handle` keeps the bytes for record_send. */
void intend_send(struct call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type)
{
    call_use_comm(call, comm);
    call->handle = bytes_of(count, type);
    if (peer != MPI_PROC_NULL)
        call_intend(call, (struct operation){OPERATION_SEND, call->comm.id, peer, tag, call->handle});
}

void intend_receive(struct call *call, MPI_Comm comm, int peer, int tag)
{
    call_use_comm(call, comm);
    if (peer != MPI_PROC_NULL)
        call_intend(
            call, (struct operation){OPERATION_RECEIVE, call->comm.id, peer_field(peer), tag_field(tag), 0});
}

void record_send(struct call *call, int result, int peer, int tag)
{
    if (!took_message(result) || peer == MPI_PROC_NULL || !call_is_traced(call, call->comm.id))
        return;
    if (takes_place(call, (struct channel){NOTE_SKIPPED_SENDS, call->comm.id, false, peer, tag}))
        RECORD_EARLY(call, EVENT_SEND, (uint32_t)peer, call->comm.id, (uint32_t)tag, call->handle);
}

void record_receive(struct call *call, int result, const MPI_Status *status)
{
    if (!took_message(result) || status->MPI_SOURCE == MPI_PROC_NULL || !call_is_traced(call, call->comm.id))
        return;
    const uint32_t peer = (uint32_t)status->MPI_SOURCE, tag = (uint32_t)status->MPI_TAG;
    if (takes_place(call, (struct channel){NOTE_SKIPPED_RECEIVES, call->comm.id, false, peer, tag}))
        RECORD_LATE(call, EVENT_RECV, peer, call->comm.id, tag, bytes_in_status(status));
}

ALWAYS_INLINE void add_request(const struct call *call, struct request *request, uint64_t key,
                               const void *address)
{
    if (!call_is_traced(call, request->scope))
        return;
    if (!request->persistent) {
        activate(call, request);
        record_message_start(call, request);
    }
    requests_add(call->thread, key, address, request);
}

void record_isend(struct call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
                  const MPI_Request *request, bool persistent)
{
    struct request send = {.kind = REQUEST_SEND,
                           .persistent = persistent,
                           .scope = comm_of(call->thread, comm).id,
                           .peer = (uint32_t)peer,
                           .tag = (uint32_t)tag,
                           .sent = call->recorded || persistent ? bytes_of(count, type) : 0};
    if (peer != MPI_PROC_NULL)
        add_request(call, &send, HANDLE_KEY(*request), request);
}

void record_irecv(struct call *call, MPI_Comm comm, int peer, int tag, const MPI_Request *request,
                  bool persistent)
{
    struct request receive = {.kind = REQUEST_RECEIVE,
                              .persistent = persistent,
                              .scope = comm_of(call->thread, comm).id,
                              .peer = peer_field(peer),
                              .tag = tag_field(tag)};
    if (peer != MPI_PROC_NULL)
        add_request(call, &receive, HANDLE_KEY(*request), request);
}

static void mark_as_half(const struct call *call, const MPI_Request *request)
{
    const struct found_request found = requests_find(call->thread, HANDLE_KEY(*request), request);
    if (found.request) {
        found.request->shares_handle = true;
        requests_unlock(found);
    }
}

/* The half that is found first gets the mark: the send, unless it goes to MPI_PROC_NULL. */
void record_irecv_beside_send(struct call *call, MPI_Comm comm, int peer, int tag, const MPI_Request *request)
{
    record_irecv(call, comm, peer, tag, request, false);
    mark_as_half(call, request);
}

void record_probe(struct call *call, const MPI_Status *status)
{
    if (status->MPI_SOURCE == MPI_PROC_NULL || !call_is_traced(call, call->comm.id) || !call->recorded)
        return;
    record_attribute(call->thread, ATTRIBUTE_COMM, call->comm.id);
    record_attribute(call->thread, ATTRIBUTE_PEER, (uint32_t)status->MPI_SOURCE);
    record_attribute(call->thread, ATTRIBUTE_TAG, (uint32_t)status->MPI_TAG);
    if (settings.survey)
        note_next_position(call, (struct channel){NOTE_SKIPPED_RECEIVES, call->comm.id, false,
                                                  status->MPI_SOURCE, status->MPI_TAG});
}

void record_claim(struct call *call, const MPI_Message *message, const MPI_Status *status)
{
    struct request receive = {.kind = REQUEST_RECEIVE,
                              .scope = call->comm.id,
                              .peer = (uint32_t)status->MPI_SOURCE,
                              .tag = (uint32_t)status->MPI_TAG};
    if (status->MPI_SOURCE != MPI_PROC_NULL)
        add_request(call, &receive, HANDLE_KEY(*message), message);
}

void watch_message(struct call *call, const MPI_Message *message)
{
    call->handle = message ? HANDLE_KEY(*message) : 0;
    requests_mark_awaited(call->thread, call->handle, message);
}

void record_mrecv(struct call *call, int result, const MPI_Message *message, const MPI_Status *status)
{
    if (took_message(result))
        complete_request(call, call->handle, message, status);
}

void record_imrecv(struct call *call, const MPI_Message *message, const MPI_Request *request)
{
    const struct found_request found = requests_find(call->thread, call->handle, message);
    if (!found.request)
        return;
    const struct request receive = *found.request;
    requests_remove(found);
    requests_add(call->thread, HANDLE_KEY(*request), request, &receive);
}
