/* The recorder's slow paths allocate, write files and hold locks. A signal handler of the program may call
 * exit, malloc or MPI_Abort, and a thread may be cancelled, so neither gets to happen in there. */
#pragma once

#include <pthread.h>
#include <signal.h>

struct interruptions {
    sigset_t mask;
    int cancel_state;
};

/* The signals that the program can get from outside; faults cannot wait. */
sigset_t asynchronous_signals(void);
void interruptions_hold(struct interruptions *before);
void interruptions_allow(const struct interruptions *before);

/* A mutex whose holder is not interrupted. It costs two system calls. All zeros is a free one. */
struct lock {
    pthread_mutex_t mutex;
    struct interruptions before;
};

void lock_take(struct lock *lock);
void lock_release(struct lock *lock);
