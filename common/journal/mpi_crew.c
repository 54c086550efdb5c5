#include "common/journal/mpi_crew.h"

#include <time.h>

enum { CREW_TAG = 0x7a7, EAGER_TESTS = 16, NAP_STEP_NANOSECONDS = 10000, NAP_STEPS_MOST = 100 };

void wait_gently(MPI_Request *request)
{
    int done = 0;
    for (long tests = 0; PMPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done; tests++) {
        const long steps = tests / EAGER_TESTS < NAP_STEPS_MOST ? tests / EAGER_TESTS : NAP_STEPS_MOST;
        /* Open MPI serves some transports on every eighth test only. */
        if (steps && tests % 8 == 0)
            nanosleep(&(struct timespec){.tv_nsec = steps * NAP_STEP_NANOSECONDS}, NULL);
    }
}

static MPI_Comm comm_of(const struct crew *crew)
{
    return ((const struct mpi_crew *)crew)->comm;
}

static void send_bytes(const struct crew *crew, uint32_t to, const void *bytes, size_t size)
{
    MPI_Request request;
    PMPI_Isend(bytes, (int)size, MPI_BYTE, (int)to, CREW_TAG, comm_of(crew), &request);
    wait_gently(&request);
}

static void receive_bytes(const struct crew *crew, uint32_t from, void *bytes, size_t size)
{
    MPI_Request request;
    PMPI_Irecv(bytes, (int)size, MPI_BYTE, (int)from, CREW_TAG, comm_of(crew), &request);
    wait_gently(&request);
}

struct mpi_crew mpi_crew_of(MPI_Comm comm)
{
    int rank, size;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    return (struct mpi_crew){{(uint32_t)rank, (uint32_t)size, send_bytes, receive_bytes}, comm};
}
