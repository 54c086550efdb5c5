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

bool is_executable(const char *path)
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

/* What the terminal sends has reached the child already, and a second interrupt makes mpirun kill at once. */
static int await_child(pid_t child, const sigset_t *awaited, struct termination termination)
{
    int status = 0;
    pid_t ended;
    while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
        siginfo_t info;
        const int number = sigwaitinfo(awaited, &info);
        if (number <= 0 || number == SIGCHLD || info.si_code == SI_KERNEL)
            continue;
        const bool is_first_end = number == SIGTERM && termination.end_gently;
        if (!is_first_end || !termination.end_gently(termination.context))
            kill(child, number);
        if (is_first_end)
            termination.end_gently = NULL;
    }
    if (ended != child)
        return STATUS_CANNOT_RUN;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int run_process_until(char *const *words, char *const *settings, FILE *out, struct termination termination)
{
    sigset_t awaited, before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < RELAYED_COUNT; i++)
        sigaddset(&awaited, relayed_signals[i]);
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would discard the status */
    sigprocmask(SIG_BLOCK, &awaited, &before);
    const pid_t child = fork();
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        become(words, settings, out);
    }
    if (child < 0)
        say("cannot run %s: %s", words[0], strerror(errno));
    const int status = child < 0 ? STATUS_CANNOT_RUN : await_child(child, &awaited, termination);
    /* A signal that ended the child may have come to this process too. */
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

int run_process(char *const *words, char *const *settings, FILE *out)
{
    return run_process_until(words, settings, out, (struct termination){0});
}
