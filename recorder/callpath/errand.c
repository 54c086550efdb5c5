#include "recorder/callpath/errand.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

enum { IDLE, CLAIMED, ASKED, RUNNING, GIVEN_UP };
enum { NANOSECONDS = 1000000000 };

static bool advance(struct errand *errand, int from, int to)
{
    return atomic_compare_exchange_strong(&errand->state, &from, to);
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static bool await_for(sem_t *semaphore, long nanoseconds)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += (end.tv_nsec + nanoseconds) / NANOSECONDS;
    end.tv_nsec = (end.tv_nsec + nanoseconds) % NANOSECONDS;
    while (sem_timedwait(semaphore, &end) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

static void *serve(void *data)
{
    struct errand *errand = data;
    const bool usable = errand->usable = errand->prepare();
    sem_post(&errand->answered);
    if (!usable)
        return NULL;
    for (;;) {
        await(&errand->asked);
        errand->take_lock();
        const bool wanted = advance(errand, ASKED, RUNNING);
        if (wanted)
            errand->job(errand->argument);
        errand->release_lock();
        if (wanted)
            sem_post(&errand->answered);
        else
            errand->state = IDLE;
    }
}

static void start(struct errand *errand)
{
    errand->started = true;
    /* The program's signals must reach its own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_t thread;
    const bool running = sem_init(&errand->asked, 0, 0) == 0 && sem_init(&errand->answered, 0, 0) == 0 &&
                         pthread_create(&thread, NULL, serve, errand) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (running) {
        pthread_detach(thread);
        await(&errand->answered);
    }
}

bool errand_run(struct errand *errand, void (*job)(void *), void *argument, long patience)
{
    if (!advance(errand, IDLE, CLAIMED))
        return false;
    if (!errand->started)
        start(errand);
    if (!errand->usable)
        return false;
    errand->job = job;
    errand->argument = argument;
    errand->state = ASKED;
    sem_post(&errand->asked);
    if (!await_for(&errand->answered, patience)) {
        if (advance(errand, ASKED, GIVEN_UP))
            return false;
        await(&errand->answered); /* it has the lock, so this is brief */
    }
    errand->state = IDLE;
    return true;
}
