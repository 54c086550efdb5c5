/* What the generated wrappers call before and after MPI; functions.table says which. Hooks named intend_ and
 * watch_ run before. Those that take a `result` run whether or not the call succeeded, the rest only if it
 * did. A `request` of NULL stands for the blocking form. */
#pragma once

#include "recorder/mpi/bytes.h"
#include "recorder/mpi/call.h"

/* Statuses that the program ignores are still needed here. */
ALWAYS_INLINE MPI_Status *usable_status(struct call *call, MPI_Status *status)
{
    return status == MPI_STATUS_IGNORE ? &call->status : status;
}

/* messages.c */
void intend_send(struct call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type);
void intend_receive(struct call *call, MPI_Comm comm, int peer, int tag);
void record_send(struct call *call, int result, int peer, int tag);
void record_receive(struct call *call, int result, const MPI_Status *status);
void record_isend(struct call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
                  const MPI_Request *request, bool persistent);
void record_irecv(struct call *call, MPI_Comm comm, int peer, int tag, const MPI_Request *request,
                  bool persistent);
void record_irecv_beside_send(struct call *call, MPI_Comm comm, int peer, int tag,
                              const MPI_Request *request);
void record_probe(struct call *call, const MPI_Status *status);
void record_claim(struct call *call, const MPI_Message *message, const MPI_Status *status);
void watch_message(struct call *call, const MPI_Message *message);
void record_mrecv(struct call *call, int result, const MPI_Message *message, const MPI_Status *status);
void record_imrecv(struct call *call, const MPI_Message *message, const MPI_Request *request);
/* Whether a call with this result took its message off the queue. */
bool took_message(int result);

/* partitions.c */
void record_partitioned_init(struct call *call, enum request_kind kind, MPI_Comm comm, int peer, int tag,
                             int partitions, uint64_t bytes_of_each, const MPI_Request *request);
void intend_ready(struct call *call, MPI_Request request, int64_t partitions);
void record_ready(struct call *call, int result, MPI_Request request, int64_t partitions);
/* Whether this is the first poll to find the partition since the request was started. */
bool take_arrival(struct call *call, MPI_Request request, int partition);
void record_arrival(struct call *call, int partition);

/* starts.c */
void record_starts(struct call *call, int count, const MPI_Request *requests);

/* completion.c */
void watch_new_requests(struct call *call, int count, const MPI_Request *requests);
bool none_was_active(struct call *call);
void record_one_done(struct call *call, int result, const int *index, const MPI_Status *status);
void record_all_done(struct call *call, int result, const MPI_Status *statuses);
void record_some_done(struct call *call, int result, const int *count, const int *indices,
                      const MPI_Status *statuses);
void record_cancel(struct call *call, const MPI_Request *request);
void record_request_free(struct call *call);
void complete_request(struct call *call, uint64_t key, const void *address, const MPI_Status *status);

/* MPI overwrites the handles of the requests that it completes, so they are copied first. A polling loop asks
 * about the same ones again and again. */
ALWAYS_INLINE void watch_requests(struct call *call, int count, const MPI_Request *requests)
{
    const struct mpi_thread *mpi = mpi_of(call->thread);
    bool is_repeat = mpi->watched_serial == call->thread->state->serial && mpi->watched_at == requests &&
                     mpi->watched.count == (size_t)count;
    for (int i = 0; is_repeat && i < count; i++)
        is_repeat = mpi->watched.at[i].handle == requests[i];
    if (LIKELY(is_repeat))
        call->watched = (size_t)count;
    else
        watch_new_requests(call, count, requests);
}

ALWAYS_INLINE MPI_Status *usable_statuses(struct call *call, MPI_Status *statuses)
{
    return statuses == MPI_STATUSES_IGNORE && call->watched ? mpi_of(call->thread)->statuses.at : statuses;
}

/* collectives.c */
static inline void intend_collective(struct call *call, MPI_Comm comm)
{
    call_use_comm(call, comm);
    call_intend(call, (struct operation){
                          .kind = OPERATION_COLLECTIVE, .scope = call->comm.id, .peer = call_region(call)});
}

void record_collective(struct call *call, const struct collective *collective, const MPI_Request *request);
void record_neighbor_collective(struct call *call, MPI_Comm comm, const struct collective *collective,
                                const MPI_Request *request);
void record_collective_init(struct call *call, const struct collective *collective,
                            const MPI_Request *request);
void record_neighbor_init(struct call *call, MPI_Comm comm, const struct collective *collective,
                          const MPI_Request *request);
void record_new_comm(struct call *call, MPI_Comm made);
void record_comm_copy(struct call *call, MPI_Comm made, const MPI_Request *request);
void record_group_comm(struct call *call, MPI_Comm parent, int tag, MPI_Comm made);
void record_named_comm(struct call *call, const char *tag, MPI_Comm made);
void record_joined_comm(struct call *call, MPI_Comm made);

/* unfollowed.c */
void warn_of_unfollowed(struct mpi_function *function);

/* windows.c */
enum epoch_side { ACCESS, EXPOSURE };
enum { ALL_TARGETS = INT_MIN };

struct transfer {
    enum event_kind kind;
    OTF2_RmaAtomicType atomic;
    uint64_t sent, received;
};

void record_new_window(struct call *call, MPI_Win made, bool allocates);
void intend_window_collective(struct call *call, MPI_Win win);
void intend_window_free(struct call *call, const MPI_Win *win);
void record_window_free(struct call *call, int result);
void record_fence(struct call *call);
void intend_epoch_open(struct call *call, MPI_Win win, MPI_Group group, enum epoch_side side);
void record_epoch_open(struct call *call, enum epoch_side side);
void intend_epoch_close(struct call *call, MPI_Win win, enum epoch_side side);
void record_epoch_close(struct call *call, enum epoch_side side);
void intend_target(struct call *call, MPI_Win win, int target);
void record_lock(struct call *call, int target, int type);
void record_unlock(struct call *call, int target);
void record_flush(struct call *call, int target, bool remote);
void record_transfer(struct call *call, int target, MPI_Aint displacement, struct transfer transfer,
                     const MPI_Request *request);
void record_window_sync(struct call *call, MPI_Win win);
void record_window_name(struct call *call, MPI_Win win, const char *name);

/* io.c */
void record_file_open(struct call *call, const char *name, MPI_File made);
void intend_file(struct call *call, MPI_File handle, bool collective);
void intend_file_close(struct call *call, const MPI_File *handle);
void record_file_close(struct call *call, int result);
void record_io(struct call *call, OTF2_IoOperationMode mode, bool collective, uint64_t bytes,
               const MPI_Status *status);
void record_io_request(struct call *call, OTF2_IoOperationMode mode, bool collective, uint64_t bytes,
                       const MPI_Request *request);
void record_split_begin(struct call *call, OTF2_IoOperationMode mode, uint64_t bytes);
void record_split_end(struct call *call, const MPI_Status *status);
void record_file_collective(struct call *call);
