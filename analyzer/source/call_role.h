/* What the replay needs to know about an MPI function beyond its records. Goes by name, since some recorders
 * mark MPI functions as user code. */
#pragma once

#include <stdbool.h>

enum call_role {
    ROLE_USER,   /* not an MPI function */
    ROLE_OPENMP, /* a call of that runtime */
    ROLE_OTHER,
    ROLE_INIT,
    ROLE_FINALIZE,
    ROLE_SEND, /* may block until the receive is posted */
    ROLE_RECEIVE,
    ROLE_SENDRECV,
    ROLE_WAIT,
    ROLE_POLL, /* never blocks */
    ROLE_PROBE,
    ROLE_MPROBE,
    ROLE_NEIGHBOR, /* a blocking neighbourhood collective */
    ROLE_FILE,
    ROLE_WIN_POST,
    ROLE_WIN_START,
    ROLE_WIN_COMPLETE,
    ROLE_WIN_WAIT,
    ROLE_WIN_TEST,
    ROLE_WIN_FLUSH,
};

enum call_role call_role_of(const char *function);

static inline bool role_polls(enum call_role role)
{
    return role == ROLE_POLL || role == ROLE_WIN_TEST;
}
