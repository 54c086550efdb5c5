#include "recorder/mpi/requests.h"

MPI_Request finished_send = MPI_REQUEST_NULL;

/* A handle that stands for two open requests cannot tell of the progress of either. */
void requests_find_finished_send(MPI_Comm comm)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int i = 0; i < 2; i++)
        PMPI_Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, comm, &requests[i]);
    if (requests[0] == requests[1])
        finished_send = requests[0];
    PMPI_Waitall(2, requests, statuses);
}

struct id_slot *requests_make_room(struct thread *thread, uint64_t key)
{
    struct request_table *table = &mpi_of(thread)->requests;
    struct id_slot *handle = id_map_probe(&table->oldest, key);
    if (handle->used && has_stale_request(table, handle))
        release_request(thread, handle, handle->value);
    return request_table_make_room(table, key);
}

struct found_request requests_find_elsewhere(const struct thread *thread, uint64_t key, const void *address)
{
    struct found_request found = {0};
    for (uint32_t i = 0; !found.request && i < thread_count(); i++)
        if (thread_at(i) != thread && mpi_of(thread_at(i)))
            found = requests_find_in(thread_at(i), key, address);
    return found;
}

void requests_unlock(struct found_request found)
{
    publish_request(found.owner, found.index, found.request);
    unlock_if_concurrent(&mpi_of(found.owner)->lock);
}
