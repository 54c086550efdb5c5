/* The hooks of a call that a survey only counts, and that has succeeded. Each does what its `record_` hook
 * would, but only in the usual case, which takes no memory, and so keeps errno. Otherwise it is
 * false, and leaves the rest to that hook. */
#pragma once

#include "recorder/mpi/skipped.h"
#include "recorder/survey/survey.h"

/* These are NULL also for MPI_PROC_NULL and an unknown communicator, which never get a position. */
ALWAYS_INLINE struct position *position_of_start(const struct call *call, enum start_kind kind,
                                                 struct channel channel)
{
    return survey_awaits(call->thread, kind, position_key(channel)) ? NULL : known_position(channel);
}

ALWAYS_INLINE struct position *position_of_send(const struct call *call, uint32_t scope, int peer, int tag)
{
    return position_of_start(call, START_OF_MESSAGE,
                             (struct channel){NOTE_SKIPPED_SENDS, scope, false, peer, tag});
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
    return count_at(position_of_send(call, call->comm.id, peer, tag));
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
        position_of_start(call, START_OF_COLLECTIVE,
                          (struct channel){.note = NOTE_SKIPPED_COLLECTIVES, .scope = call->comm.id}));
}

/* The negative peers and tags are MPI_PROC_NULL and the wildcards. */
ALWAYS_INLINE bool count_request(const struct call *call, enum request_kind kind, MPI_Comm comm, int peer,
                                 int tag, const MPI_Request *address)
{
    struct thread *thread = call->thread;
    const uint32_t scope = comm_of(thread, comm).id;
    struct mpi_thread *mpi = mpi_of(thread);
    struct id_slot *handle = id_map_probe(&mpi->requests.oldest, HANDLE_KEY(*address));
    if (UNLIKELY((peer | tag) < 0 || scope == ID_NONE || mpi->next_id == mpi->ids_end ||
                 !requests_have_room(&mpi->requests, handle) ||
                 (kind == REQUEST_SEND && !count_at(position_of_send(call, scope, peer, tag)))))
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

/* Takes the request off the watched ones, so that none is completed twice. */
ALWAYS_INLINE bool count_one_done(const struct call *call, size_t index, const MPI_Status *status)
{
    struct thread *thread = call->thread;
    struct mpi_thread *mpi = mpi_of(thread);
    if (index >= call->watched || mpi->watched.at[index] == MPI_REQUEST_NULL)
        return true;
    struct id_slot *handle = id_map_probe(&mpi->requests.oldest, HANDLE_KEY(mpi->watched.at[index]));
    const uint32_t slot = request_table_find(&mpi->requests, handle, &mpi->watched_at[index]);
    if (UNLIKELY(slot == ID_NONE))
        return false;
    const struct request *request = &mpi->requests.slots.at[slot].request;
    if (UNLIKELY(
            request->persistent | request->cancel_asked | request->shares_handle ||
            (request->kind == REQUEST_RECEIVE && !count_at(position_of_receive(request->scope, status)))))
        return false;
    release_request(thread, handle, slot);
    mpi->watched.at[index] = MPI_REQUEST_NULL;
    return true;
}

ALWAYS_INLINE bool count_all_done(const struct call *call, const MPI_Status *statuses)
{
    for (size_t i = 0; i < call->watched; i++)
        if (!count_one_done(call, i, &statuses[i]))
            return false;
    return true;
}
