#include "common/parallel/mpi_processes.h"

#include "common/min_max.h"

#include <stdlib.h>
#include <time.h>

/* MPI counts are ints, so larger transfers go in pieces. */
enum { PIECE = 1 << 27, MAX_OPEN_SENDS = 2 };
enum { TREE_TAG = 0x7a7, ALL_TO_ALL_TAG = 0x7a9 };
enum { EAGER_TESTS = 16, NAP_STEP_NANOSECONDS = 10000, MAX_NAP_STEPS = 100 };

static struct {
    MPI_Comm comm;
    enum waiting waiting;
    struct mpi_calls calls;
    MPI_Request sends[MAX_OPEN_SENDS];
    size_t open_sends;
} processes = {.calls = {PMPI_Isend, PMPI_Irecv, PMPI_Wait, PMPI_Allreduce, PMPI_Alltoall}};

void wait_gently(MPI_Request *request)
{
    int done = 0;
    for (long tests = 0; PMPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done; tests++) {
        const long steps = tests / EAGER_TESTS < MAX_NAP_STEPS ? tests / EAGER_TESTS : MAX_NAP_STEPS;
        /* Open MPI serves some transports on every eighth test only. */
        if (steps && tests % 8 == 0)
            nanosleep(&(struct timespec){.tv_nsec = steps * NAP_STEP_NANOSECONDS}, NULL);
    }
}

static void complete(MPI_Request *request)
{
    if (processes.waiting == WAIT_GENTLY)
        wait_gently(request);
    else
        processes.calls.wait(request, MPI_STATUS_IGNORE);
}

static int piece_at(size_t at, size_t total)
{
    return (int)min_u64(total - at, PIECE);
}

static void finish_sends(void)
{
    while (processes.open_sends)
        complete(&processes.sends[--processes.open_sends]);
}

static void start_send(uint32_t to, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += PIECE) {
        if (processes.open_sends == MAX_OPEN_SENDS)
            finish_sends();
        processes.calls.isend((const char *)bytes + at, piece_at(at, size), MPI_BYTE, (int)to, TREE_TAG,
                              processes.comm, &processes.sends[processes.open_sends++]);
    }
}

static void receive(uint32_t from, void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += PIECE) {
        MPI_Request request;
        processes.calls.irecv((char *)bytes + at, piece_at(at, size), MPI_BYTE, (int)from, TREE_TAG,
                              processes.comm, &request);
        complete(&request);
    }
}

static void flip_signs(uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] ^= UINT64_C(1) << 63;
}

static void reduce(enum reduction operation, uint64_t *values, size_t count)
{
    const MPI_Op operations[] = {MPI_SUM, MPI_MIN, MPI_MAX, MPI_BOR};
    /* Some MPI libraries compare unsigned values as signed, so ordered ones travel as signed. */
    const bool ordered = operation == REDUCE_MIN || operation == REDUCE_MAX;
    if (ordered)
        flip_signs(values, count);
    for (size_t at = 0; at < count; at += PIECE)
        processes.calls.allreduce(MPI_IN_PLACE, values + at, piece_at(at, count),
                                  ordered ? MPI_INT64_T : MPI_UINT64_T, operations[operation],
                                  processes.comm);
    if (ordered)
        flip_signs(values, count);
}

static void transpose(uint64_t *values)
{
    processes.calls.alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, values, 1, MPI_UINT64_T, processes.comm);
}

static bool exchange(const struct byte_span *out, const struct byte_span *in)
{
    const int me = process_index();
    MPI_Request *requests = calloc((size_t)process_count(), 2 * sizeof(MPI_Request));
    if (!requests)
        return false;
    int open = 1;
    for (size_t at = 0; open; at += PIECE) {
        open = 0;
        for (int peer = 0; peer < process_count(); peer++) {
            if (peer != me && at < in[peer].size)
                processes.calls.irecv(in[peer].bytes + at, piece_at(at, in[peer].size), MPI_BYTE, peer,
                                      ALL_TO_ALL_TAG, processes.comm, &requests[open++]);
            if (peer != me && at < out[peer].size)
                processes.calls.isend(out[peer].bytes + at, piece_at(at, out[peer].size), MPI_BYTE, peer,
                                      ALL_TO_ALL_TAG, processes.comm, &requests[open++]);
        }
        for (int i = 0; i < open; i++)
            complete(&requests[i]);
    }
    free(requests);
    return true;
}

static void set_waiting(enum waiting waiting)
{
    processes.waiting = waiting;
}

struct processes processes_use(MPI_Comm comm, enum waiting waiting)
{
    static const struct transport transport = {start_send, finish_sends, receive,    reduce,
                                               transpose,  exchange,     set_waiting};
    struct processes joined = {.transport = &transport};
    processes.comm = comm;
    processes.waiting = waiting;
    PMPI_Comm_size(comm, &joined.count);
    PMPI_Comm_rank(comm, &joined.index);
    processes_join(joined);
    return joined;
}

void processes_call(struct mpi_calls calls)
{
    processes.calls = calls;
}

MPI_Comm processes_comm(void)
{
    return processes.comm;
}
