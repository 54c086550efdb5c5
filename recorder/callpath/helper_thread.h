/* Has a thread of ours do a job under a lock that the caller must not risk waiting for. If the lock does not
 * come in time, that thread waits on and the caller goes without. */
#pragma once

#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Set the three functions, which run on that thread, and leave the rest zero. */
struct helper_thread {
    bool (*prepare)(void); /* once; must not block */
    void (*take_lock)(void);
    void (*release_lock)(void);

    atomic_int state;
    bool started, usable;
    sem_t asked, answered;
    void (*job)(void *);
    void *argument;
};

/* True once the job is done. False, and the job never runs, if the lock took longer than `patience`
 * nanoseconds or the thread has another job. */
bool helper_run(struct helper_thread *helper, void (*job)(void *), void *argument, long patience);
