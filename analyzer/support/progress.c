#include "analyzer/support/progress.h"

#include "analyzer/support/parallel.h"
#include "common/diagnostics.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define QUIET_SECONDS 1.5
enum { STEPS = 50 };

static struct {
    bool verbose, terminal, shown;
    const char *phase;
    double start, phase_start;
    uint64_t expected, done, next_report;
} progress;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* A launcher hands its processes pipes, so the terminal to look for is the launcher's. */
static bool launcher_or_self_has_terminal(void)
{
    if (!parallel_is_launched())
        return isatty(STDERR_FILENO);
    char link[64];
    char target[64] = "";
    snprintf(link, sizeof link, "/proc/%d/fd/%d", (int)getppid(), STDERR_FILENO);
    return readlink(link, target, sizeof target - 1) > 0 &&
           (strncmp(target, "/dev/pts/", 9) == 0 || strncmp(target, "/dev/tty", 8) == 0);
}

void progress_start(bool verbose)
{
    progress.verbose = verbose && is_root_process();
    progress.terminal = is_root_process() && launcher_or_self_has_terminal();
    progress.phase = NULL;
    progress.start = now();
}

static void show(void)
{
    if (!progress.terminal || now() - progress.start < QUIET_SECONDS)
        return;
    if (progress.expected && progress.done < progress.expected)
        fprintf(stderr, "\r\033[Ktarry: %s, about %d%%", progress.phase,
                (int)(100.0 * (double)progress.done / (double)progress.expected));
    else
        fprintf(stderr, "\r\033[Ktarry: %s", progress.phase);
    progress.shown = true;
}

void progress_phase(const char *name)
{
    if (progress.shown)
        fputs("\r\033[K", stderr);
    progress.shown = false;
    struct rusage usage;
    if (progress.verbose && progress.phase && getrusage(RUSAGE_SELF, &usage) == 0)
        say("%-28s %8.3f s, %6ld MiB at most so far", progress.phase, now() - progress.phase_start,
            usage.ru_maxrss / 1024);
    progress.phase = name;
    progress.phase_start = now();
    progress_expect(0);
    if (name)
        show();
}

void progress_expect(uint64_t units)
{
    progress.expected = units;
    progress.done = 0;
    progress.next_report = units ? 0 : UINT64_MAX;
}

void progress_advance(uint64_t units)
{
    progress.done += units;
    if (progress.done < progress.next_report || !progress.phase)
        return;
    progress.next_report = progress.done + progress.expected / STEPS + 1;
    show();
}
