/* libtarry.so holds all of the recorder that needs no MPI. What does, is a library beside it for each MPI,
 * such as libtarry-openmpi-4.1.so, which links none and takes that of the program. This is what that exports.
 */
#pragma once

#include "recorder/jumps.h"
#include "recorder/thread.h"

#include <stdbool.h>

/* The first way into a wrapper stands in for the library's function, under both of its names. The second
 * stands before a tool that was preloaded after Tarry. */
enum { BEFORE_LIBRARY, BEFORE_TOOL, WAYS_IN };

struct wrapper {
    const char *name; /* with its P */
    any_function entries[WAYS_IN];
    any_function *next; /* for each entry, where it passes the call on; the loader fills these in */
};

enum { WRAPPER_TABLES = 3 };

struct mpi_recorder {
    const char *interface; /* a digest of the headers; stays first, whatever else changes */
    const struct wrapper *wrappers[WRAPPER_TABLES]; /* each ends with a NULL name */
    bool has_sessions;
    /* As in module.h. */
    void (*resume)(struct thread *thread);
    void (*jump)(struct jump *jump);
    /* The process is in _exit, perhaps in a signal handler. May be NULL. */
    void (*quick_exit)(void);
};

#define MPI_RECORDER_SYMBOL "tarry_mpi_recorder"
