/* late_reasons SCENARIO [STEPS]: both ranks have the same hot spot, and rank 1 is late for the scenario's
 * reason. Work is planted in CPU time, so that a busy machine adds to it only as preemption. */
#include "tests/programs/scenario.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#define INLINE static inline __attribute__((always_inline))

enum { HOT_MS = 15, LATE_MS = 25, STEPS = 25, BLOCK = 1 << 16, BLOCKS = 64, FRESH_BYTES = 4 << 20 };

static _Thread_local volatile double sink;
static long writes;
static volatile sig_atomic_t profiler_ticks;

#define COMPUTE(milliseconds)        \
    FOR_CPU_MS(milliseconds)         \
    for (int i = 1; i < 100000; i++) \
    sink += 1.0 / i

NOINLINE static void hot_spot(void)
{
    COMPUTE(HOT_MS);
}

INLINE void chemistry(void)
{
    COMPUTE(LATE_MS); /* the extra work */
}

NOINLINE static void work(void)
{
    chemistry();
}

NOINLINE static void even(void)
{
    KEEP_FRAME();
}

NOINLINE static void checkpoint(void)
{
    static const char block[BLOCK];
    const int file = open("checkpoint.bin", O_WRONLY | O_CREAT, 0600);
    FOR_CPU_MS(LATE_MS)
    for (off_t i = 0; i < BLOCKS; i++, writes++)
        REQUIRE(pwrite(file, block, BLOCK, i * BLOCK) == BLOCK);
    REQUIRE(close(file) == 0);
}

NOINLINE static void back_off(void)
{
    REQUIRE(usleep(LATE_MS * 1000) == 0);
}

static void *sleep_and_end(void *unused)
{
    sleep_ms(LATE_MS);
    return unused;
}

NOINLINE static void join_helper(void)
{
    pthread_t helper;
    REQUIRE(pthread_create(&helper, NULL, sleep_and_end, NULL) == 0 && pthread_join(helper, NULL) == 0);
}

NOINLINE static void touch_pages(void)
{
    FOR_CPU_MS(LATE_MS)
    {
        volatile char *pages =
            mmap(NULL, FRESH_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise((void *)pages, FRESH_BYTES, MADV_NOHUGEPAGE);
        for (size_t i = 0; i < FRESH_BYTES; i += 4096)
            pages[i] = 1;
        munmap((void *)pages, FRESH_BYTES);
    }
}

static void count_tick(int signal)
{
    (void)signal;
    profiler_ticks++;
}

static void *drain(void *pipe_end)
{
    char bytes[BLOCK];
    while (read(*(int *)pipe_end, bytes, sizeof bytes) > 0)
        sleep_ms(1);
    return NULL;
}

/* Any signal would cut these calls short. */
static void undisturbed(void)
{
    static const char bytes[16 * BLOCK];
    int ends[2] = {-1, -1};
    pthread_t reader = 0;
    REQUIRE(pipe(ends) == 0 && pthread_create(&reader, NULL, drain, &ends[0]) == 0);
    REQUIRE(write(ends[1], bytes, sizeof bytes) == sizeof bytes);
    REQUIRE(close(ends[1]) == 0 && pthread_join(reader, NULL) == 0 && close(ends[0]) == 0);
    REQUIRE(poll(NULL, 0, 10) == 0 && usleep(10000) == 0);

    profiler_ticks = 0;
    signal(SIGPROF, count_tick);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    COMPUTE(4 * LATE_MS);
    /* The kernel looks at this timer only on its ticks, which a thread on a busy core may keep missing. */
    for (int tries = 0; tries < 100 && !profiler_ticks; tries++)
        COMPUTE(LATE_MS);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    REQUIRE(profiler_ticks > 0);
}

#ifdef _OPENMP
#include <omp.h>

static void on_worker(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        chemistry();
}
#endif

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(even),
                                                SCENARIO(work),
                                                SCENARIO(checkpoint),
                                                SCENARIO(back_off),
                                                SCENARIO(join_helper),
                                                SCENARIO(touch_pages),
                                                SCENARIO(undisturbed),
#ifdef _OPENMP
                                                SCENARIO(on_worker),
#endif
                                                {0}};
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    const long steps = argc > 2 ? strtol(argv[2], NULL, 10) : STEPS;
    for (long step = 1; step <= steps; step++) {
        hot_spot();
        if (world_rank() == 1)
            run_scenario(scenarios, argv[1]);
        MPI_Barrier(MPI_COMM_WORLD);
        if (world_rank() == 1 && step == STEPS) {
            printf("writes %ld\n", writes);
            fflush(stdout);
        }
    }
    return MPI_Finalize();
}
