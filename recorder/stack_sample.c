#include "recorder/stack_sample.h"

#include "common/journal/files.h"
#include "recorder/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define SAMPLE_SIGNAL (SIGRTMAX - 3)

enum { PATIENCE_MILLISECONDS = 1000, SYSCALL_INSTRUCTION_SIZE = 2 };

/* The system call that a thread sleeps in. */
struct sleep {
    long number; /* negative when there is none */
    unsigned long long resume_at;
};

static struct callpath_sample sample;
static struct sleep sleeping;
static _Atomic pid_t wanted; /* 0 once it was sampled */

static struct sleep sleep_of(pid_t thread_id)
{
    char path[PATH_MAX], text[256] = "";
    format_path(path, "/proc/self/task/%d/syscall", thread_id);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const bool got = descriptor >= 0 && read(descriptor, text, sizeof text - 1) > 0;
    if (descriptor >= 0)
        close(descriptor);
    const char *last_word = strrchr(text, ' ');
    if (!got || !last_word)
        return (struct sleep){.number = -1};
    return (struct sleep){strtol(text, NULL, 10), strtoull(last_word, NULL, 16)};
}

#ifdef __x86_64__
enum { CAN_RESUME_SLEEP = true };

/* SA_RESTART does not cover sleep, poll or pause, and a program may take their early return for an event. So
 * step back to the system call, whose arguments are still in their registers. */
static void resume_sleep(ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    if (sleeping.number >= 0 && registers[REG_RAX] == -EINTR &&
        registers[REG_RIP] == (greg_t)sleeping.resume_at) {
        registers[REG_RAX] = sleeping.number;
        registers[REG_RIP] -= SYSCALL_INSTRUCTION_SIZE;
    }
}
#else
enum { CAN_RESUME_SLEEP = false };

static void resume_sleep(ucontext_t *context)
{
    (void)context;
}
#endif

static void on_sample_signal(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number, (void)info;
    if (wanted != gettid())
        return;
    const int saved_errno = errno;
    callpath_sample_in_handler(&sample);
    resume_sleep(context);
    wanted = 0;
    errno = saved_errno;
}

/* False when the program uses the signal itself. */
static bool install_handler(void)
{
    struct sigaction action;
    if (sigaction(SAMPLE_SIGNAL, NULL, &action) != 0 ||
        (action.sa_handler != SIG_DFL && action.sa_sigaction != on_sample_signal))
        return false;
    action = (struct sigaction){.sa_sigaction = on_sample_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    return sigaction(SAMPLE_SIGNAL, &action, NULL) == 0;
}

/* A thread that blocks the signal would find it later, in sigwait or a signalfd. */
static bool blocks_signal(pid_t thread_id)
{
    char path[PATH_MAX], text[4096] = "";
    format_path(path, "/proc/self/task/%d/status", thread_id);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const bool got = descriptor >= 0 && read(descriptor, text, sizeof text - 1) > 0;
    if (descriptor >= 0)
        close(descriptor);
    const char *line = got ? strstr(text, "SigBlk:") : NULL;
    return !line || strtoull(line + strlen("SigBlk:"), NULL, 16) >> (SAMPLE_SIGNAL - 1) & 1;
}

uint32_t sample_stack_of(pid_t thread_id)
{
    if (settings.callpaths == CALLPATH_OFF || !thread_id || blocks_signal(thread_id) || !install_handler())
        return CALLPATH_NONE;
    sleeping = sleep_of(thread_id);
    if (sleeping.number >= 0 && !CAN_RESUME_SLEEP)
        return CALLPATH_NONE;
    wanted = thread_id;
    if (tgkill(getpid(), thread_id, SAMPLE_SIGNAL) != 0)
        return CALLPATH_NONE;
    for (int waited = 0; wanted && waited < PATIENCE_MILLISECONDS; waited++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return wanted ? CALLPATH_NONE : callpath_of_sample(&sample);
}
