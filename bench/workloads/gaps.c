/* Computes under a deep stack, and adds up the moments in which it was kept from doing so.
 *
 *   gaps SECONDS
 *
 * Prints the CPU seconds that it `computed`, and three costs. `interrupts` is a share of the time, without
 * the wait for a core. `threads` is the CPU seconds of other threads, and `ends` of the start and
 * MPI_Finalize. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { SLICES_PER_SECOND = 10, BURSTS_PER_SLICE = 100, LEAST_DEPTH = 20, DEPTHS = 16 };

static const double SHORTEST_GAP = 1e-6;
static double last_reading, lost;
static volatile double state = 0.3;

static double seconds_of(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double cpu_seconds(void)
{
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    return seconds_of(CLOCK_PROCESS_CPUTIME_ID) +
           (double)(children.ru_utime.tv_sec + children.ru_stime.tv_sec) +
           1e-6 * (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec);
}

static double other_threads_seconds(void)
{
    return cpu_seconds() - seconds_of(CLOCK_THREAD_CPUTIME_ID);
}

static double queued_seconds(void)
{
    double nanoseconds;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    if (!file || fscanf(file, "%*s %lf", &nanoseconds) != 1) {
        fputs("gaps: cannot read /proc/thread-self/schedstat\n", stderr);
        exit(1);
    }
    fclose(file);
    return 1e-9 * nanoseconds;
}

static __attribute__((noinline)) void compute(double until)
{
    while (last_reading < until) {
        double x = state;
        for (int i = 0; i < 48; i++)
            x = 3.9 * x * (1 - x);
        state = x;
        const double reading = seconds_of(CLOCK_MONOTONIC);
        if (reading - last_reading > SHORTEST_GAP)
            lost += reading - last_reading;
        last_reading = reading;
    }
}

static __attribute__((noinline)) void descend(int depth, double until)
{
    char locals[256]; /* a sample copies the stack, so its size counts */
    if (depth)
        descend(depth - 1, until);
    else
        compute(until);
    __asm__ volatile("" : : "r"(locals) : "memory");
}

static double interrupted_share_of_slice(void)
{
    const double queued_before = queued_seconds(), start = seconds_of(CLOCK_MONOTONIC);
    last_reading = start;
    lost = 0;
    for (int burst = 1; burst <= BURSTS_PER_SLICE; burst++)
        descend(LEAST_DEPTH + burst % DEPTHS, start + (double)burst / BURSTS_PER_SLICE / SLICES_PER_SECOND);
    const double queued = queued_seconds() - queued_before;
    return (lost - queued) / (last_reading - start - queued);
}

static int by_value(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

int main(int argc, char **argv)
{
    const int slices = argc > 1 ? atoi(argv[1]) * SLICES_PER_SECOND : 0;
    double *shares = slices > 0 ? calloc(slices, sizeof *shares) : NULL;
    if (!shares) {
        fputs("usage: gaps SECONDS\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    const double init = cpu_seconds(), threads_before = other_threads_seconds();
    const double own_before = seconds_of(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < slices; i++) {
        shares[i] = interrupted_share_of_slice();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    const double own = seconds_of(CLOCK_THREAD_CPUTIME_ID) - own_before;
    const double threads = other_threads_seconds() - threads_before, before_finalize = cpu_seconds();
    MPI_Finalize();
    const double ends = init + cpu_seconds() - before_finalize;
    /* The lower quartile leaves out a hypervisor's busy spells. It is taken for each second, as the rate of
     * samples changes. */
    double interrupts = 0;
    for (double *second = shares; second < shares + slices; second += SLICES_PER_SECOND) {
        qsort(second, SLICES_PER_SECOND, sizeof *second, by_value);
        interrupts += second[SLICES_PER_SECOND / 4] * SLICES_PER_SECOND / slices;
    }
    printf("computed %.6f\ninterrupts %.6f\nthreads %.6f\nends %.6f\n", own, interrupts, threads, ends);
    free(shares);
    return 0;
}
