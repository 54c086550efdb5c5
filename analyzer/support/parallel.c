#include "analyzer/support/parallel.h"

#include "common/diagnostics.h"
#include "common/parallel/mpi_processes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool started;
static char failure[2048];

static bool under_launcher(void)
{
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK");
}

void parallel_start(void)
{
    if (started || !under_launcher())
        return;
    /* On one host, Open MPI would spend a quarter of a second probing networks that nobody will use. */
    const char *all = getenv("OMPI_COMM_WORLD_SIZE");
    const char *here = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (all && here && strcmp(all, here) == 0 && !getenv("OMPI_MCA_btl") && !getenv("OMPI_MCA_mtl"))
        setenv("OMPI_MCA_pml", "ob1", 0);
    MPI_Init(NULL, NULL);
    processes_use(MPI_COMM_WORLD, WAIT_BUSILY);
    /* So that the analyzer can be traced like any other program. */
    processes_call((struct mpi_calls){MPI_Isend, MPI_Irecv, MPI_Wait, MPI_Allreduce, MPI_Alltoall});
    started = true;
}

void parallel_finish(void)
{
    if (started)
        MPI_Finalize();
    started = false;
}

bool parallel_is_launched(void)
{
    return started;
}

bool fail_later(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*failure)
        vsnprintf(failure, sizeof failure, format, arguments);
    va_end(arguments);
    return false;
}

bool none_failed(void)
{
    const int me = process_index(), size = process_count();
    const uint64_t first = all_reduce_one(REDUCE_MIN, *failure ? (uint64_t)me : (uint64_t)size);
    if (first == (uint64_t)me)
        say("%s", failure);
    *failure = '\0';
    return first == (uint64_t)size;
}

_Noreturn void abort_analysis(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure, sizeof failure, format, arguments);
    va_end(arguments);
    say("%s", failure);
    if (process_count() > 1)
        MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

void forget_failure(void)
{
    *failure = '\0';
}

void receive_table(uint32_t from, byte_table *bytes)
{
    size_t size;
    receive_bytes(from, &size, sizeof size);
    if (size)
        receive_bytes(from, table_room(bytes, size), size);
}
