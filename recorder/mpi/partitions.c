/* Partitioned messages. Each round is one message, whose send starts when its last partition is made ready.
 */
#include "recorder/mpi/hooks.h"
#include "recorder/mpi/starts.h"

#include <stdlib.h>
#include <string.h>

static size_t bitmap_size(uint32_t partitions)
{
    return partitions / CHAR_BIT + 1;
}

/* They match only each other, and in the order in which they were made, whenever they are started. */
void record_partitioned_init(struct call *call, enum request_kind kind, MPI_Comm comm, int peer, int tag,
                             int partitions, uint64_t bytes_of_each, const MPI_Request *request)
{
    const struct comm parent = comm_of(call->thread, comm);
    if (peer == MPI_PROC_NULL || !call_is_traced(call, parent.id))
        return;
    const int channel[] = {(int)kind, peer, tag};
    struct request kept = {.kind = kind,
                           .persistent = true,
                           .partitioned = true,
                           .scope = define_nth_comm(parent, "partitioned messages", channel, sizeof channel),
                           .peer = (uint32_t)peer,
                           .tag = (uint32_t)tag,
                           .partitions = (uint32_t)partitions};
    if (kept.scope == ID_NONE)
        return;
    if (kind == REQUEST_SEND) {
        kept.sent = bytes_of_each * kept.partitions;
    } else {
        kept.received = bytes_of_each * kept.partitions;
        kept.arrived = calloc(bitmap_size(kept.partitions), 1);
    }
    if (kind == REQUEST_RECEIVE && !kept.arrived)
        recording_had_memory(false);
    else if (!requests_add(call->thread, HANDLE_KEY(*request), request, &kept))
        free(kept.arrived);
} // NOLINT(clang-analyzer-unix.Malloc): the request has taken it

void start_partitioned(const struct call *call, struct request *request)
{
    if (request->kind == REQUEST_RECEIVE)
        memset(request->arrived, 0, bitmap_size(request->partitions));
    else
        request->unready = request->partitions;
    if (request->kind == REQUEST_RECEIVE || !request->unready)
        activate(call, request);
}

static struct found_request find_partitioned(const struct call *call, MPI_Request handle,
                                             enum request_kind kind)
{
    const struct found_request found = requests_find(call->thread, HANDLE_KEY(handle), NULL);
    if (!found.request || (found.request->partitioned && found.request->kind == kind))
        return found;
    requests_unlock(found);
    return (struct found_request){0};
}

static void note_partitions(const struct call *call, const struct request *request, enum tarry_note note,
                            uint64_t value)
{
    if (call->recorded)
        note_message(call->thread, (struct channel){note, request->scope, false, request->peer, request->tag},
                     0, value);
}

/* Before MPI, since another thread may complete the request, and even free it, before this call returns. */
void intend_ready(struct call *call, MPI_Request request, int64_t partitions)
{
    const struct found_request found = find_partitioned(call, request, REQUEST_SEND);
    call->request.partitioned = false;
    if (!found.request)
        return;
    if (partitions > 0 && partitions <= found.request->unready) {
        found.request->unready -= partitions;
        if (!found.request->unready)
            activate(call, found.request);
        call->request = *found.request;
    }
    requests_unlock(found);
}

static void take_back_ready(const struct call *call, MPI_Request request, int64_t partitions)
{
    const struct found_request found = find_partitioned(call, request, REQUEST_SEND);
    if (!found.request)
        return;
    found.request->unready += partitions;
    found.request->active = false;
    requests_unlock(found);
}

void record_ready(struct call *call, int result, MPI_Request request, int64_t partitions)
{
    if (!call->request.partitioned)
        return;
    if (result != MPI_SUCCESS)
        take_back_ready(call, request, partitions);
    else if (call->request.unready)
        note_partitions(call, &call->request, NOTE_PARTITIONS_READY, (uint64_t)partitions);
    else
        record_message_start(call, &call->request);
}

/* A loop over all partitions finds the early ones again and again, while it waits for the others. */
bool take_arrival(struct call *call, MPI_Request request, int partition)
{
    const struct found_request found = find_partitioned(call, request, REQUEST_RECEIVE);
    if (!found.request)
        return false;
    bool is_new = false;
    if (found.request->active && (uint32_t)partition < found.request->partitions) {
        uint8_t *byte = &found.request->arrived[partition / CHAR_BIT];
        is_new = !(*byte >> partition % CHAR_BIT & 1);
        *byte |= 1U << partition % CHAR_BIT;
        call->request = *found.request;
    }
    requests_unlock(found);
    return is_new;
}

void record_arrival(struct call *call, int partition)
{
    note_partitions(call, &call->request, NOTE_PARTITION_ARRIVED, (uint64_t)partition);
}
