#include "analyzer/support/team.h"

#include "common/diagnostics.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* MPI counts are ints, so larger transfers go in pieces. */
enum { PIECE = 1 << 27 };

static bool started;
static int size = 1;
static int me;
static char failure[2048];

static bool under_launcher(void)
{
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK");
}

void team_start(void)
{
    if (started || !under_launcher())
        return;
    /* On one host, Open MPI would spend a quarter of a second probing networks that nobody will use. */
    const char *all = getenv("OMPI_COMM_WORLD_SIZE");
    const char *here = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (all && here && strcmp(all, here) == 0 && !getenv("OMPI_MCA_btl") && !getenv("OMPI_MCA_mtl"))
        setenv("OMPI_MCA_pml", "ob1", 0);
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    started = true;
}

void team_finish(void)
{
    if (started)
        MPI_Finalize();
    started = false;
}

bool team_launched(void)
{
    return started;
}

int team_size(void)
{
    return size;
}

int team_me(void)
{
    return me;
}

bool team_leads(void)
{
    return me == 0;
}

bool team_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*failure)
        vsnprintf(failure, sizeof failure, format, arguments);
    va_end(arguments);
    return false;
}

bool team_agree(void)
{
    const uint64_t first = team_combine(TEAM_MIN, *failure ? (uint64_t)me : (uint64_t)size);
    if (first == (uint64_t)me)
        say("%s", failure);
    *failure = '\0';
    return first == (uint64_t)size;
}

_Noreturn void team_abort(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure, sizeof failure, format, arguments);
    va_end(arguments);
    say("%s", failure);
    if (size > 1)
        MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static int piece_at(size_t at, size_t total)
{
    return total - at < PIECE ? (int)(total - at) : PIECE;
}

static void flip_signs(uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] ^= UINT64_C(1) << 63;
}

void team_reduce(enum team_operation operation, uint64_t *values, size_t count)
{
    if (size == 1)
        return;
    const MPI_Op operations[] = {MPI_SUM, MPI_MIN, MPI_MAX, MPI_BOR};
    /* Some MPI libraries compare unsigned values as signed, so ordered ones travel as signed. */
    const bool ordered = operation == TEAM_MIN || operation == TEAM_MAX;
    if (ordered)
        flip_signs(values, count);
    for (size_t at = 0; at < count; at += PIECE)
        MPI_Allreduce(MPI_IN_PLACE, values + at, piece_at(at, count), ordered ? MPI_INT64_T : MPI_UINT64_T,
                      operations[operation], MPI_COMM_WORLD);
    if (ordered)
        flip_signs(values, count);
}

uint64_t team_combine(enum team_operation operation, uint64_t value)
{
    team_reduce(operation, &value, 1);
    return value;
}

void team_broadcast(void *bytes, size_t total)
{
    for (size_t at = 0; size > 1 && at < total; at += PIECE)
        MPI_Bcast((char *)bytes + at, piece_at(at, total), MPI_BYTE, 0, MPI_COMM_WORLD);
}

static void *allocate_per_process(size_t bytes)
{
    void *memory = calloc((size_t)size, bytes);
    if (!memory)
        team_abort("out of memory");
    return memory;
}

void team_announce(const struct parcel *out, struct parcel *in)
{
    uint64_t *sizes = allocate_per_process(sizeof *sizes);
    for (int process = 0; process < size; process++)
        sizes[process] = out[process].size;
    if (size > 1)
        MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, sizes, 1, MPI_UINT64_T, MPI_COMM_WORLD);
    for (int process = 0; process < size; process++)
        in[process].size = sizes[process];
    free(sizes);
}

void team_deliver(const struct parcel *out, const struct parcel *in)
{
    MPI_Request *requests = allocate_per_process(2 * sizeof(MPI_Request));
    int open = 1;
    for (size_t at = 0; open; at += PIECE) {
        open = 0;
        for (int peer = 0; peer < size; peer++) {
            if (peer != me && at < in[peer].size)
                MPI_Irecv(in[peer].bytes + at, piece_at(at, in[peer].size), MPI_BYTE, peer, 0, MPI_COMM_WORLD,
                          &requests[open++]);
            if (peer != me && at < out[peer].size)
                MPI_Isend(out[peer].bytes + at, piece_at(at, out[peer].size), MPI_BYTE, peer, 0,
                          MPI_COMM_WORLD, &requests[open++]);
        }
        for (int i = 0; i < open; i++)
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    if (out[me].size)
        memcpy(in[me].bytes, out[me].bytes, out[me].size);
    free(requests);
}
