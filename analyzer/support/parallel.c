#include "analyzer/support/parallel.h"

#include "analyzer/support/mpi_start.h"
#include "common/diagnostics.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool started;
static char failure[2048];

/* What the first process does alone, the others must not do again. */
static void stay_alone(const struct launch *launch, const char *reason)
{
    if (launch->rank > 0)
        exit(0);
    say("%s, so one process does the work", reason);
}

void parallel_start(void)
{
    const struct launch launch = launch_find();
    struct failure obstacle = {0};
    if (started || launch.size == 1)
        return;
    if (!mpi_start(&launch, &obstacle)) {
        stay_alone(&launch, obstacle.text);
        return;
    }
    started = true;
    if (process_count() == 1 && launch.size > 1) {
        parallel_finish();
        stay_alone(&launch, "the MPI library cannot talk to this launcher; " CHOOSE_MPI_ADVICE);
    }
}

void parallel_finish(void)
{
    if (started)
        mpi_finish();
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
        mpi_abort();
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
