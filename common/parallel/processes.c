#include "common/parallel/mpi_processes.h"

#include "common/min_max.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* MPI counts are ints, so larger transfers go in pieces. */
enum { PIECE = 1 << 27, SIZED_PIECE = 32 << 10, MAX_OPEN_SENDS = 2 };
enum { TREE_TAG = 0x7a7, ALL_TO_ALL_TAG = 0x7a9 };
enum { EAGER_TESTS = 16, NAP_STEP_NANOSECONDS = 10000, MAX_NAP_STEPS = 100 };

static struct {
    MPI_Comm comm;
    int count, index;
    enum waiting waiting;
    struct mpi_calls calls;
    MPI_Request sends[MAX_OPEN_SENDS];
    size_t open_sends;
} processes = {.count = 1, .calls = {PMPI_Isend, PMPI_Irecv, PMPI_Wait, PMPI_Allreduce, PMPI_Alltoall}};

void processes_use(MPI_Comm comm, enum waiting waiting)
{
    processes.comm = comm;
    processes.waiting = waiting;
    PMPI_Comm_size(comm, &processes.count);
    PMPI_Comm_rank(comm, &processes.index);
}

void processes_call(struct mpi_calls calls)
{
    processes.calls = calls;
}

MPI_Comm processes_comm(void)
{
    return processes.comm;
}

int process_count(void)
{
    return processes.count;
}

int process_index(void)
{
    return processes.index;
}

bool is_root_process(void)
{
    return processes.index == 0;
}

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

size_t tree_children(uint32_t index, uint32_t count, uint32_t children[MAX_TREE_CHILDREN])
{
    size_t found = 0;
    for (uint32_t bit = 1; !(index & bit) && bit < count - index; bit *= 2)
        children[found++] = index + bit;
    return found;
}

void sends_finish(void)
{
    while (processes.open_sends)
        complete(&processes.sends[--processes.open_sends]);
}

void send_start(uint32_t to, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += PIECE) {
        if (processes.open_sends == MAX_OPEN_SENDS)
            sends_finish();
        processes.calls.isend((const char *)bytes + at, piece_at(at, size), MPI_BYTE, (int)to, TREE_TAG, processes.comm,
                   &processes.sends[processes.open_sends++]);
    }
}

void send_bytes(uint32_t to, const void *bytes, size_t size)
{
    send_start(to, bytes, size);
    sends_finish();
}

void receive_bytes(uint32_t from, void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += PIECE) {
        MPI_Request request;
        processes.calls.irecv((char *)bytes + at, piece_at(at, size), MPI_BYTE, (int)from, TREE_TAG, processes.comm,
                   &request);
        complete(&request);
    }
}

/* In small pieces, so that a receiver without memory can still drain the message. */
void send_sized(uint32_t to, const void *bytes, size_t size)
{
    send_bytes(to, &size, sizeof size);
    for (size_t at = 0; at < size; at += SIZED_PIECE)
        send_bytes(to, (const char *)bytes + at, min_u64(size - at, SIZED_PIECE));
}

void *receive_sized(uint32_t from, size_t *size)
{
    char drain[SIZED_PIECE];
    receive_bytes(from, size, sizeof *size);
    char *bytes = malloc(*size + 1);
    for (size_t at = 0; at < *size; at += SIZED_PIECE)
        receive_bytes(from, bytes ? bytes + at : drain, min_u64(*size - at, SIZED_PIECE));
    if (!bytes)
        *size = 0;
    return bytes;
}

void broadcast_from_root(void *bytes, size_t size)
{
    uint32_t children[MAX_TREE_CHILDREN];
    if (processes.index)
        receive_bytes(tree_parent(processes.index), bytes, size);
    for (size_t i = tree_children(processes.index, processes.count, children); i--;)
        send_bytes(children[i], bytes, size);
}

void all_combine(void *value, size_t size, void (*combine)(void *lower, const void *higher))
{
    uint32_t children[MAX_TREE_CHILDREN];
    const size_t count = tree_children(processes.index, processes.count, children);
    for (size_t i = 0; i < count; i++) {
        _Alignas(max_align_t) char theirs[sizeof(struct failure)];
        receive_bytes(children[i], theirs, size);
        combine(value, theirs);
    }
    if (processes.index)
        send_bytes(tree_parent(processes.index), value, size);
    broadcast_from_root(value, size);
}

static void keep_first_failure(void *lower, const void *higher)
{
    struct failure *kept = lower;
    if (!kept->text[0])
        *kept = *(const struct failure *)higher;
}

bool share_failure(struct failure *failure)
{
    all_combine(failure, sizeof *failure, keep_first_failure);
    return !failure->text[0];
}

void barrier_of_all(void)
{
    share_failure(&(struct failure){0});
}

static void flip_signs(uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] ^= UINT64_C(1) << 63;
}

void all_reduce(enum reduction operation, uint64_t *values, size_t count)
{
    if (processes.count == 1)
        return;
    const MPI_Op operations[] = {MPI_SUM, MPI_MIN, MPI_MAX, MPI_BOR};
    /* Some MPI libraries compare unsigned values as signed, so ordered ones travel as signed. */
    const bool ordered = operation == REDUCE_MIN || operation == REDUCE_MAX;
    if (ordered)
        flip_signs(values, count);
    for (size_t at = 0; at < count; at += PIECE)
        processes.calls.allreduce(MPI_IN_PLACE, values + at, piece_at(at, count), ordered ? MPI_INT64_T : MPI_UINT64_T,
                       operations[operation], processes.comm);
    if (ordered)
        flip_signs(values, count);
}

uint64_t all_reduce_one(enum reduction operation, uint64_t value)
{
    all_reduce(operation, &value, 1);
    return value;
}

bool all_to_all_sizes(const struct byte_span *out, struct byte_span *in)
{
    uint64_t *sizes = calloc((size_t)processes.count, sizeof *sizes);
    if (!sizes)
        return false;
    for (int process = 0; process < processes.count; process++)
        sizes[process] = out[process].size;
    if (processes.count > 1)
        processes.calls.alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, sizes, 1, MPI_UINT64_T, processes.comm);
    for (int process = 0; process < processes.count; process++)
        in[process].size = sizes[process];
    free(sizes);
    return true;
}

bool all_to_all(const struct byte_span *out, const struct byte_span *in)
{
    const int me = processes.index;
    MPI_Request *requests = calloc((size_t)processes.count, 2 * sizeof(MPI_Request));
    if (!requests)
        return false;
    int open = 1;
    for (size_t at = 0; open; at += PIECE) {
        open = 0;
        for (int peer = 0; peer < processes.count; peer++) {
            if (peer != me && at < in[peer].size)
                processes.calls.irecv(in[peer].bytes + at, piece_at(at, in[peer].size), MPI_BYTE, peer, ALL_TO_ALL_TAG,
                           processes.comm, &requests[open++]);
            if (peer != me && at < out[peer].size)
                processes.calls.isend(out[peer].bytes + at, piece_at(at, out[peer].size), MPI_BYTE, peer, ALL_TO_ALL_TAG,
                           processes.comm, &requests[open++]);
        }
        for (int i = 0; i < open; i++)
            complete(&requests[i]);
    }
    if (out[me].size)
        memcpy(in[me].bytes, out[me].bytes, out[me].size);
    free(requests);
    return true;
}
