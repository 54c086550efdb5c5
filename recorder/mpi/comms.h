/* Communicators and groups. The members of a communicator agree on its definition without a message: it is
 * the n-th one with that parent and those members. */
#pragma once

#include "recorder/mpi/mpi_thread.h"

#include <mpi.h>

struct comm {
    uint32_t id; /* its definition; ID_NONE when it is unknown or reaches outside MPI_COMM_WORLD */
    int rank, size;
    int remote_size;    /* 0 but for an inter-communicator */
    uint32_t groups[2]; /* the second is ID_NONE but for an inter-communicator */
};

struct neighbors {
    uint32_t sources, destinations; /* groups */
    int in_degree, out_degree;
};

extern struct comm world_comm;

/* Before the recording is live: the group in which ranks have their numbers. */
void comms_use(MPI_Group world);
void comms_start(void);
struct comm comm_look_up(struct thread *thread, MPI_Comm handle);

static inline struct comm comm_of(struct thread *thread, MPI_Comm handle)
{
    return LIKELY(handle == MPI_COMM_WORLD) ? world_comm : comm_look_up(thread, handle);
}

/* Both return the new communicator. A copy is not asked about, so it may be one that is still being made. */
struct comm comm_add(MPI_Comm handle, const char *name, uint32_t parent, int tag);
struct comm comm_add_copy(MPI_Comm handle, const char *name, struct comm original);
void comm_forget(MPI_Comm handle);
/* A definition with the members of `original` and no handle; ID_NONE when that has none. */
uint32_t define_comm_like(struct comm original, const char *name);
/* The same, but the n-th for each key is one definition, which not all members need to make. */
uint32_t define_nth_comm(struct comm original, const char *name, const void *key, size_t size);

/* For a known communicator with a topology. */
struct neighbors comm_neighbors(struct thread *thread, MPI_Comm handle);
/* ID_NONE when a member is outside MPI_COMM_WORLD. */
uint32_t group_definition(MPI_Group group);
