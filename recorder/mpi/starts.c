/* MPI_Start and MPI_Startall. */
#include "recorder/mpi/starts.h"

#include "recorder/mpi/hooks.h"

/* Open MPI may replace the handle of a buffered send that it has not finished with. */
void record_starts(struct call *call, int count, const MPI_Request *requests)
{
    for (size_t i = 0; i < call->watched && i < (size_t)count; i++) {
        MPI_Request before = mpi_of(call->thread)->watched.at[i].handle;
        const struct found_request found = requests_find(call->thread, HANDLE_KEY(before), &requests[i]);
        if (!found.request)
            continue;
        if (!found.request->persistent) {
            requests_unlock(found);
            continue;
        }
        if (found.request->partitioned)
            start_partitioned(call, found.request);
        else
            activate(call, found.request);
        const struct request started = *found.request;
        if (before == requests[i]) {
            requests_unlock(found);
        } else {
            requests_remove(found);
            requests_add(call->thread, HANDLE_KEY(requests[i]), &requests[i], &started);
        }
        if (started.kind != REQUEST_SEND && started.kind != REQUEST_RECEIVE)
            record_collective_start(call, &started);
        else if (started.active)
            record_message_start(call, &started);
    }
}
