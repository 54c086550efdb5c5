/* What each thread keeps about MPI. Other threads look at it only when they miss something in their own. */
#pragma once

#include "recorder/mpi/handles.h"
#include "recorder/mpi/request_table.h"
#include "recorder/thread.h"

#include <mpi.h>

struct poll_origin {
    const void *return_address, *stack;
};

/* What lets a site of the current run of polls be quick; see polls.h. */
struct quick_site {
    struct poll_origin origin;
    const struct mpi_function *function;
    uint64_t ticks;  /* of its last timed poll */
    uint32_t credit; /* quick polls until the next timed one */
    bool is_ambiguous;
};

#define SLOT_NOT_NEEDED (ID_NONE - 1) /* for MPI_REQUEST_NULL, and a send that was not kept */

struct watched_request {
    MPI_Request handle;
    /* Its place in the thread's own table, if that was looked up and cannot have changed; else ID_NONE. */
    uint32_t slot;
    struct id_slot *entry;
};

enum { SAFE_ORIGIN_BITS = 6 };

struct mpi_thread {
    struct quick_site quick_sites[MAX_POLL_SITES];
    uint64_t safe_origins[1 << SAFE_ORIGIN_BITS]; /* see counted_call.h */
    struct handle_cache handles;
    uint64_t next_id, ids_end;
    bool resumed; /* and has not yet written the notes on what the pause skipped */

    /* The arguments of the current Wait or Test. */
    VECTOR(struct watched_request) watched;
    VECTOR(MPI_Status) statuses;
    const MPI_Request *watched_at;
    uint64_t watched_serial;

    pthread_mutex_t lock; /* guards the rest */
    struct request_table requests;
    struct string_table skipped_channels;
    VECTOR(uint64_t) skipped_counts;
};

/* NULL before mpi_thread_start. */
static inline struct mpi_thread *mpi_of(const struct thread *thread)
{
    return thread->of_module[SLOT_OF_mpi];
}

/* A failure ends the recording. */
bool mpi_thread_start(struct thread *thread);
void mpi_thread_take_ids(struct mpi_thread *mpi);

/* An id for a request or an operation, unique within the rank. */
static inline uint64_t new_id(struct thread *thread)
{
    struct mpi_thread *mpi = mpi_of(thread);
    if (UNLIKELY(mpi->next_id == mpi->ids_end))
        mpi_thread_take_ids(mpi);
    return mpi->next_id++;
}

/* Locks are needed only under MPI_THREAD_MULTIPLE. */
static inline void lock_if_concurrent(pthread_mutex_t *lock)
{
    if (UNLIKELY(recording.concurrent))
        pthread_mutex_lock(lock);
}

static inline void unlock_if_concurrent(pthread_mutex_t *lock)
{
    if (UNLIKELY(recording.concurrent))
        pthread_mutex_unlock(lock);
}
