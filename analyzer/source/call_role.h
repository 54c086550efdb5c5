/* What the replay needs to know about a function of MPI or of a device's runtime beyond its records. Goes by
 * name, since some recorders mark MPI functions as user code. */
#pragma once

#include <stdbool.h>

enum call_role {
    ROLE_USER,   /* not an MPI function */
    ROLE_OPENMP, /* a call of that runtime */
    ROLE_OTHER,
    ROLE_QUERY, /* of a status or the time, which some recorders include */
    ROLE_INIT,
    ROLE_FINALIZE,
    ROLE_SEND, /* may block until the receive is posted */
    ROLE_RECEIVE,
    ROLE_SENDRECV,
    ROLE_PREPARE, /* makes a persistent request */
    ROLE_START,
    ROLE_WAIT,
    ROLE_TEST,
    ROLE_IPROBE,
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
    ROLE_DEVICE, /* from here on, calls of a device's runtime */
    ROLE_LAUNCH, /* of a kernel */
    ROLE_COPY,   /* that need not block */
    ROLE_BLOCKING_COPY,
    ROLE_AWAIT_SOME, /* an event, or whatever uses a buffer */
    ROLE_AWAIT_STREAM,
    ROLE_AWAIT_DEVICE,
};

enum call_role call_role_of(const char *function);
enum call_role device_role_of(const char *function);

static inline bool role_blocks_on_device(enum call_role role)
{
    return role >= ROLE_BLOCKING_COPY;
}

static inline bool role_polls(enum call_role role)
{
    return role == ROLE_TEST || role == ROLE_IPROBE || role == ROLE_WIN_TEST;
}

/* Whether a call that completes a request can have waited for it, by blocking or as the end of a loop. */
static inline bool role_awaits_requests(enum call_role role)
{
    return role == ROLE_WAIT || role == ROLE_TEST;
}
