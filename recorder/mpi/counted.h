/* The hooks of a call that a survey only counts, and that has succeeded. Each does what its `record_` hook
 * would, but only in the usual case, which takes no memory, and so keeps errno. Otherwise it is
 * false, and leaves the rest to that hook. */
#pragma once

#include "recorder/mpi/skipped.h"

/* These are NULL also for MPI_PROC_NULL and an unknown communicator, which never get a position. */
ALWAYS_INLINE struct position *position_of_send(uint32_t scope, int peer, int tag)
{
    return known_position((struct channel){NOTE_SKIPPED_SENDS, scope, false, peer, tag});
}

ALWAYS_INLINE struct position *position_of_receive(uint32_t scope, const MPI_Status *status)
{
    return known_position(
        (struct channel){NOTE_SKIPPED_RECEIVES, scope, false, status->MPI_SOURCE, status->MPI_TAG});
}

ALWAYS_INLINE bool count_at(struct position *position)
{
    if (LIKELY(position))
        position->count++;
    return position;
}

ALWAYS_INLINE bool count_send(const struct call *call, int peer, int tag)
{
    return count_at(position_of_send(call->comm.id, peer, tag));
}

ALWAYS_INLINE bool count_receive(const struct call *call, const MPI_Status *status)
{
    return count_at(position_of_receive(call->comm.id, status));
}

ALWAYS_INLINE bool count_send_and_receive(const struct call *call, int peer, int tag,
                                          const MPI_Status *status)
{
    struct position *received = position_of_receive(call->comm.id, status);
    return received && count_send(call, peer, tag) && count_at(received);
}

ALWAYS_INLINE bool count_collective(const struct call *call)
{
    return count_at(
        known_position((struct channel){.note = NOTE_SKIPPED_COLLECTIVES, .scope = call->comm.id}));
}

/* The negative peers and tags are MPI_PROC_NULL and the wildcards. */
ALWAYS_INLINE bool count_request(struct thread *thread, enum request_kind kind, MPI_Comm comm, int peer,
                                 int tag, const MPI_Request *address)
{
    const uint32_t scope = comm_of(thread, comm).id;
    if (kind == REQUEST_SEND && *address == finished_send)
        return peer == MPI_PROC_NULL || count_at(position_of_send(scope, peer, tag));
    struct mpi_thread *mpi = mpi_of(thread);
    struct id_slot *handle = id_map_probe(&mpi->requests.oldest, HANDLE_KEY(*address));
    if (UNLIKELY((peer | tag) < 0 || scope == ID_NONE || mpi->next_id == mpi->ids_end ||
                 !requests_have_room(&mpi->requests, handle) ||
                 (kind == REQUEST_SEND && !count_at(position_of_send(scope, peer, tag)))))
        return false;
    requests_put(thread, handle, address,
                 &(struct request){.id = mpi->next_id++,
                                   .kind = kind,
                                   .active = true,
                                   .scope = scope,
                                   .peer = (uint32_t)peer,
                                   .tag = (uint32_t)tag});
    return true;
}

/* Takes the request off the watched ones, so that none is completed twice. Two that share a handle may have
 * been looked up as one, whose slot is then free. */
ALWAYS_INLINE bool count_done(struct thread *thread, struct watched_request *watched,
                              const MPI_Status *status)
{
    if (watched->slot >= SLOT_NOT_NEEDED)
        return watched->slot == SLOT_NOT_NEEDED;
    const struct request_slot *slot = &mpi_of(thread)->requests.slots.at[watched->slot];
    const struct request *request = &slot->request;
    if (UNLIKELY(
            !slot->address || request->persistent | request->cancel_asked | request->shares_handle ||
            (request->kind == REQUEST_RECEIVE && !count_at(position_of_receive(request->scope, status)))))
        return false;
    release_request(thread, watched->entry, watched->slot);
    watched->handle = MPI_REQUEST_NULL;
    return true;
}

ALWAYS_INLINE bool count_one_done(const struct call *call, size_t index, const MPI_Status *status)
{
    return index >= call->watched ||
           count_done(call->thread, &mpi_of(call->thread)->watched.at[index], status);
}

ALWAYS_INLINE bool count_all_done(const struct call *call, const MPI_Status *statuses)
{
    struct thread *thread = call->thread;
    struct watched_request *watched = mpi_of(thread)->watched.at;
    for (size_t left = call->watched; left; left--)
        if (!count_done(thread, watched++, statuses++))
            return false;
    return true;
}
