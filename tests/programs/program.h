/* What the test programs share. */
#pragma once

#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <time.h>

/* Keeps a function as a frame of its own, under its own name. End it with KEEP_FRAME() to forbid a tail call.
 */
#define NOINLINE __attribute__((noinline))
#define KEEP_FRAME() __asm__ volatile("")

/* Ends the whole job when the program computed something wrong. */
#define REQUIRE(condition) require_that((condition), #condition, __FILE__, __LINE__)

static inline void require_that(int holds, const char *text, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    MPI_Abort(MPI_COMM_WORLD, 70);
}

/* Delays sleep, so that they keep their length when ranks outnumber cores. */
static inline void sleep_ms(long milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left) && errno == EINTR)
        continue;
}

static inline double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

#define FOR_CPU_MS(milliseconds) for (const double end = cpu_ms() + (milliseconds); cpu_ms() < end;)

static inline int world_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static inline int world_size(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}
