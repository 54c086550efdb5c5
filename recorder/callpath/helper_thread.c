#include "recorder/callpath/helper_thread.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

enum { IDLE, CLAIMED, ASKED, RUNNING, GIVEN_UP };
enum { NANOSECONDS = 1000000000 };

static bool advance(struct helper_thread *helper, int from, int to)
{
    return atomic_compare_exchange_strong(&helper->state, &from, to);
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
    struct helper_thread *helper = data;
    const bool usable = helper->usable = helper->prepare();
    sem_post(&helper->answered);
    if (!usable)
        return NULL;
    for (;;) {
        await(&helper->asked);
        helper->take_lock();
        const bool wanted = advance(helper, ASKED, RUNNING);
        if (wanted)
            helper->job(helper->argument);
        helper->release_lock();
        if (wanted)
            sem_post(&helper->answered);
        else
            helper->state = IDLE;
    }
}

static void start(struct helper_thread *helper)
{
    helper->started = true;
    /* The program's signals must reach its own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_t thread;
    const bool running = sem_init(&helper->asked, 0, 0) == 0 && sem_init(&helper->answered, 0, 0) == 0 &&
                         pthread_create(&thread, NULL, serve, helper) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (running) {
        pthread_detach(thread);
        await(&helper->answered);
    }
}

bool helper_run(struct helper_thread *helper, void (*job)(void *), void *argument, long patience)
{
    if (!advance(helper, IDLE, CLAIMED))
        return false;
    if (!helper->started)
        start(helper);
    if (!helper->usable)
        return false;
    helper->job = job;
    helper->argument = argument;
    helper->state = ASKED;
    sem_post(&helper->asked);
    if (!await_for(&helper->answered, patience)) {
        if (advance(helper, ASKED, GIVEN_UP))
            return false;
        await(&helper->answered); /* it has the lock, so this is brief */
    }
    helper->state = IDLE;
    return true;
}
