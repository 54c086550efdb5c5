#include "analyzer/launch/process.h"

#include "analyzer/support/allocate.h"
#include "common/diagnostics.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *find_program(const char *name)
{
    if (strchr(name, '/'))
        return is_executable(name) ? format_text("%s", name) : NULL;
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/usr/bin:/bin"; *at;) {
        const int length = (int)strcspn(at, ":");
        char *path = format_text("%.*s/%s", length ? length : 1, length ? at : ".", name);
        if (is_executable(path))
            return path;
        free(path);
        at += length + (at[length] == ':');
    }
    return NULL;
}

char *own_path(void)
{
    return realpath("/proc/self/exe", NULL);
}

char *find_recorder(void)
{
    /* From the program's folder: the installation, then the build tree. */
    static const char *const places[] = {TARRY_LIBDIR_FROM_BINDIR, "../recorder"};
    char *program = own_path();
    char *found = NULL;
    for (size_t i = 0; program && !found && i < sizeof places / sizeof *places; i++) {
        const int folder_length = places[i][0] == '/' ? 0 : (int)(basename(program) - program);
        char *path = format_text("%.*s%s/libtarry.so", folder_length, program, places[i]);
        found = realpath(path, NULL);
        free(path);
    }
    free(program);
    return found;
}

static const int relayed_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
enum { RELAYED_COUNT = sizeof relayed_signals / sizeof *relayed_signals };
static volatile sig_atomic_t child;

/* What the terminal sends has reached the child already, and a second interrupt makes mpirun kill at once. */
static void relay(int number, siginfo_t *info, void *context)
{
    (void)context;
    const int saved_errno = errno;
    if (child > 0 && info->si_code != SI_KERNEL)
        kill(child, number);
    errno = saved_errno;
}

static _Noreturn void become(char *const *words, char *const *settings, FILE *out)
{
    for (; settings && *settings; settings++)
        putenv(*settings);
    if (out)
        dup2(fileno(out), STDOUT_FILENO);
    execvp(words[0], words);
    say("cannot run %s: %s", words[0], strerror(errno));
    _exit(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

static int await_child(const sigset_t *mask)
{
    struct sigaction before[RELAYED_COUNT];
    const struct sigaction action = {.sa_sigaction = relay, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < RELAYED_COUNT; i++)
        sigaction(relayed_signals[i], &action, &before[i]);
    sigprocmask(SIG_SETMASK, mask, NULL);
    int status = 0;
    const bool ended = waitpid(child, &status, 0) == child;
    child = 0;
    for (size_t i = 0; i < RELAYED_COUNT; i++)
        sigaction(relayed_signals[i], &before[i], NULL);
    if (!ended)
        return STATUS_CANNOT_RUN;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int run_process(char *const *words, char *const *settings, FILE *out)
{
    sigset_t blocked;
    sigset_t mask;
    sigemptyset(&blocked);
    for (size_t i = 0; i < RELAYED_COUNT; i++)
        sigaddset(&blocked, relayed_signals[i]);
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would discard the status */
    sigprocmask(SIG_BLOCK, &blocked, &mask);
    child = fork();
    if (child > 0)
        return await_child(&mask);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (child == 0)
        become(words, settings, out);
    say("cannot run %s: %s", words[0], strerror(errno));
    return STATUS_CANNOT_RUN;
}
