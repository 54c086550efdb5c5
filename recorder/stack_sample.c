/* A sleeping thread is unwound from outside. A running one gets a signal from a timer on its own processor
 * time, which the kernel raises only as the thread returns to user code, and so never inside a system call.
 */
#include "recorder/stack_sample.h"

#include "common/thread_id.h"
#include "recorder/settings.h"
#include "recorder/tasks.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define SAMPLE_SIGNAL (SIGRTMAX - 3)

enum { TRIES = 20, MILLISECONDS_PER_TRY = 50, MILLISECOND = 1000000 };

static struct callpath_sample sample;
static _Atomic pid_t wanted; /* the handler takes it */
static atomic_bool taken;

static bool sample_if_asleep(pid_t thread_id)
{
    struct blocked_task before, after;
    if (!read_blocked_task(thread_id, &before))
        return false;
    callpath_sample_snapshot(&sample, &(struct snapshot){.registers = before.registers});
    return read_blocked_task(thread_id, &after) && memcmp(&before, &after, sizeof before) == 0;
}

static void on_sample_signal(int signal_number)
{
    (void)signal_number;
    pid_t own = own_thread_id();
    if (!atomic_compare_exchange_strong(&wanted, &own, 0))
        return;
    const int saved_errno = errno;
    callpath_sample_in_handler(&sample);
    taken = true;
    errno = saved_errno;
}

/* False when the program uses the signal itself. */
static bool install_handler(void)
{
    struct sigaction action;
    if (sigaction(SAMPLE_SIGNAL, NULL, &action) != 0 ||
        (action.sa_handler != SIG_DFL && action.sa_handler != on_sample_signal))
        return false;
    action = (struct sigaction){.sa_handler = on_sample_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    return sigaction(SAMPLE_SIGNAL, &action, NULL) == 0;
}

/* A thread that blocks the signal would find it later, in sigwait or a signalfd. */
static bool blocks_signal(pid_t thread_id)
{
    char text[4096];
    const char *line =
        read_task_file(thread_id, "status", text, sizeof text) ? strstr(text, "SigBlk:") : NULL;
    return !line || strtoull(line + strlen("SigBlk:"), NULL, 16) >> (SAMPLE_SIGNAL - 1) & 1;
}

/* Before CONFIG_POSIX_CPU_TIMERS_TASK_WORK, the clock interrupt raised the signal wherever the thread was. */
static bool timers_spare_system_calls(void)
{
    struct utsname system;
    return uname(&system) == 0 &&
           ((strcmp(system.machine, "x86_64") == 0 && strverscmp(system.release, "5.10") > 0) ||
            (strcmp(system.machine, "aarch64") == 0 && strverscmp(system.release, "6.1") > 0));
}

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
}

static bool sample_if_running(pid_t thread_id)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = thread_id;
    timer_t timer;
    if (!timers_spare_system_calls() || blocks_signal(thread_id) || !install_handler() ||
        timer_create(task_clock_id(thread_id, TASK_SCHEDULED), &event, &timer) != 0)
        return false;
    taken = false;
    wanted = thread_id;
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = MILLISECOND}, NULL);
    for (int waited = 0; !taken && waited < MILLISECONDS_PER_TRY; waited++)
        nap();
    timer_delete(timer);
    const bool has_begun = !atomic_exchange(&wanted, 0);
    while (has_begun && !taken)
        nap();
    return has_begun;
}

uint32_t sample_stack_of(pid_t thread_id)
{
    for (int tries = 0; settings.callpaths != CALLPATH_OFF && thread_id && tries < TRIES; tries++)
        if (sample_if_asleep(thread_id) || sample_if_running(thread_id))
            return callpath_of_sample(&sample);
    return CALLPATH_NONE;
}
