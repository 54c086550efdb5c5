#include "recorder/bus_errors.h"

#include "recorder/base/interpose.h"
#include "recorder/journal_file.h"
#include "recorder/recording.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

typedef int sigaction_function(int, const struct sigaction *, struct sigaction *);

static atomic_bool catching;
static struct sigaction program_action;

__attribute__((no_sanitize("thread"))) static int real_sigaction(int number, const struct sigaction *action,
                                                                 struct sigaction *before)
{
    static _Atomic any_function next;
    return ((sigaction_function *)next_in_libc(&next, "sigaction"))(number, action, before);
}

static void pass_to_program(siginfo_t *info, void *context)
{
    const struct sigaction action = program_action;
    const bool is_fault = info->si_code > 0;
    if (action.sa_handler == SIG_IGN && !is_fault)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        real_sigaction(SIGBUS, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        /* A fault comes again by itself, with its address. */
        if (!is_fault || info->si_code == BUS_MCEERR_AO)
            raise(SIGBUS);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        program_action.sa_handler = SIG_DFL;
    sigset_t mask = action.sa_mask;
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&mask, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(SIGBUS, info, context);
    else
        action.sa_handler(SIGBUS);
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)number;
    const int saved_errno = errno;
    const char *path = info->si_code > 0 ? journal_file_detach(info->si_addr) : NULL;
    if (path)
        recording_fault(path);
    errno = saved_errno;
    if (!path)
        pass_to_program(info, context);
}

/* Takes whatever is installed for the program's action, and stands before it. Noting a fault in the journal
 * may fault again, hence SA_NODEFER. */
static void stand_in_front(void)
{
    struct sigaction installed;
    if (real_sigaction(SIGBUS, NULL, &installed) != 0 || installed.sa_sigaction == on_bus_error)
        return;
    program_action = installed;
    const int kept_flags =
        installed.sa_handler == SIG_IGN ? SA_RESTART : installed.sa_flags & (SA_ONSTACK | SA_RESTART);
    real_sigaction(
        SIGBUS,
        &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_NODEFER | kept_flags},
        NULL);
}

/* A child has no journal, and what it executes inherits an ignored signal. */
static void step_aside(void)
{
    if (atomic_exchange(&catching, false))
        real_sigaction(SIGBUS, &program_action, NULL);
}

void bus_errors_catch(void)
{
    stand_in_front();
    catching = true;
    pthread_atfork(NULL, NULL, step_aside);
}

void bus_errors_unblock(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
EXPORTED __attribute__((no_sanitize("thread"))) int
sigaction(int number, const struct sigaction *restrict action, struct sigaction *restrict before)
{
    if (number != SIGBUS || !*(volatile bool *)&catching)
        return real_sigaction(number, action, before);
    const struct sigaction earlier = program_action;
    const int result = real_sigaction(number, action, before);
    if (result == 0 && before && before->sa_sigaction == on_bus_error)
        *before = earlier;
    stand_in_front();
    return result;
}

static sighandler_t set_handler(any_function next, int number, sighandler_t handler)
{
    const sighandler_t before = ((sighandler_t(*)(int, sighandler_t))next)(number, handler);
    if (number != SIGBUS || !catching)
        return before;
    const sighandler_t earlier = program_action.sa_handler;
    stand_in_front();
    return (any_function)before == (any_function)on_bus_error ? earlier : before;
}

static _Atomic any_function next_signal, next_strict_signal;

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(next_in_libc(&next_signal, "signal"), number, handler);
}

/* What `signal` means in strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(next_in_libc(&next_strict_signal, "__sysv_signal"), number, handler);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* Signal handlers call these functions, and must not reach dlsym. */
__attribute__((constructor)) static void find_next_functions(void)
{
    real_sigaction(SIGBUS, NULL, NULL);
    next_in_libc(&next_signal, "signal");
    next_in_libc(&next_strict_signal, "__sysv_signal");
}
