/* Reaches the probe by the way that its argument names. A comment names each line that a test expects. */
#include "tests/programs/stacks/probe.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))
#define KEEP_FRAME() __asm__ volatile("")

static volatile int either;
static atomic_int spinning;

static inline __attribute__((always_inline)) void inlined(void)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler): the signal comes from raise, at a known point */
    MPI_Show(); /* in inlined */
}

NOINLINE static void solve(void)
{
    inlined(); /* in solve */
    KEEP_FRAME();
}

NOINLINE static void jumps_to_mpi(void)
{
    either++;
    MPI_Show(); /* in jumps_to_mpi */
}

NOINLINE static void jumps_twice(void)
{
    either++;
    jumps_to_mpi(); /* in jumps_twice */
}

NOINLINE static void jumps_either_way(void)
{
    if (either)
        MPI_Number();
    else
        MPI_Show();
}

static void *worker(void *unused)
{
    solve(); /* in worker */
    KEEP_FRAME();
    return unused;
}

static void *spinner(void *unused)
{
    spinning = 1;
    while (spinning)
        continue;
    return unused;
}

static void handler(int number)
{
    (void)number;
    solve();
    KEEP_FRAME();
}

static void coroutine(void)
{
    solve();
    KEEP_FRAME();
}

NOINLINE static void run_coroutine(void)
{
    static char stack[1 << 20];
    static ucontext_t back, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &back;
    makecontext(&there, coroutine, 0);
    swapcontext(&back, &there);
}

NOINLINE static void sample_spinner(void)
{
    pthread_t thread;
    MPI_Sample_on_signal();
    pthread_create(&thread, NULL, spinner, NULL);
    while (!spinning)
        continue;
    pthread_kill(thread, SIGUSR1);
    MPI_Show_sample();
    spinning = 0;
    pthread_join(thread, NULL);
}

NOINLINE static void run_plugins(char **paths)
{
    for (; *paths; paths++) {
        void *plugin = dlopen(*paths, RTLD_NOW);
        if (!plugin)
            abort();
        ((void (*)(const char *))dlsym(plugin, "enter_plugin"))(*paths);
        dlclose(plugin);
    }
}

NOINLINE static void recurse(int levels)
{
    if (levels)
        recurse(levels - 1);
    else
        MPI_Show();
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    pthread_t thread;
    if (strcmp(way, "plain") == 0)
        solve(); /* in main */
    if (strcmp(way, "jumps") == 0)
        jumps_twice(); /* before jumps */
    if (strcmp(way, "either") == 0)
        jumps_either_way();
    if (strcmp(way, "thread") == 0 && pthread_create(&thread, NULL, worker, NULL) == 0)
        pthread_join(thread, NULL);
    if (strcmp(way, "signal") == 0 && signal(SIGUSR2, handler) != SIG_ERR)
        raise(SIGUSR2);
    if (strcmp(way, "coroutine") == 0)
        run_coroutine();
    if (strcmp(way, "sample") == 0)
        sample_spinner();
    if (strcmp(way, "plugins") == 0)
        run_plugins(argv + 2);
    if (strcmp(way, "deep") == 0)
        recurse(5000);
    if (strcmp(way, "atexit") == 0)
        atexit(solve);
    return 0;
}
