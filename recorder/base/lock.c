#include "recorder/base/lock.h"

sigset_t asynchronous_signals(void)
{
    static const int faults[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&signals, faults[i]);
    return signals;
}

void interruptions_hold(struct interruptions *before)
{
    const sigset_t signals = asynchronous_signals();
    pthread_sigmask(SIG_BLOCK, &signals, &before->mask);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before->cancel_state);
}

void interruptions_allow(const struct interruptions *before)
{
    pthread_setcancelstate(before->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &before->mask, NULL);
}

void lock_take(struct lock *lock)
{
    struct interruptions before;
    interruptions_hold(&before);
    pthread_mutex_lock(&lock->mutex);
    lock->before = before;
}

void lock_release(struct lock *lock)
{
    const struct interruptions before = lock->before;
    pthread_mutex_unlock(&lock->mutex);
    interruptions_allow(&before);
}
