#include "tests/builder/drifting_run.h"

#include "tests/builder/builder.h"
#include "tests/builder/random_run.h"

#include <math.h>
#include <stdio.h>

enum { STEP_US = 5000000, SPREAD_US = 2000, LATENCY_US = 3, MAX_RANKS = 32 };

static struct drifting_run current;
static double largest_error;

/* In microseconds. The rate swings with a period of a few hours, as a machine room's temperature does. */
static double wander(int host, double time)
{
    const double period = 3600e6 * (2 + host % 3) / (2 * M_PI);
    const double swing = period * (sin(time / period + host) - sin(host));
    return host ? current.ppm * 1e-6 * (0.6 * swing + (host % 2 ? 0.4 : -0.4) * time) : 0;
}

static int64_t clock_error(int rank, int64_t time)
{
    const double end = (double)DRIFT_STEPS * STEP_US;
    const double known = current.killed ? 0 : wander(rank / 2, end) * (double)time / end;
    const double error = wander(rank / 2, (double)time) - known;
    largest_error = fmax(largest_error, fabs(error) * 1e-6);
    return llround(error * 1000);
}

static int64_t after(int64_t one, int64_t other)
{
    return (one > other ? one : other) + LATENCY_US;
}

/* Everyone sends `distance` ranks ahead, and is then ready again. */
static void shift_data(int64_t *ready, int ranks, int distance)
{
    int64_t leaves[MAX_RANKS];
    for (int rank = 0; rank < ranks; rank++) {
        const int source = (rank + ranks - distance) % ranks;
        leaves[rank] = after(ready[rank], ready[source]);
        on_rank(rank);
        CALL(Sendrecv, ready[rank], leaves[rank], .peer = (rank + distance) % ranks, .source = source);
    }
    for (int rank = 0; rank < ranks; rank++)
        ready[rank] = leaves[rank] + 1;
}

static void reduce_all(const int64_t *ready, int ranks)
{
    int64_t last = 0;
    for (int rank = 0; rank < ranks; rank++)
        last = ready[rank] > last ? ready[rank] : last;
    for (int rank = 0; rank < ranks; rank++) {
        on_rank(rank);
        CALL(Allreduce, ready[rank], last + LATENCY_US);
    }
}

double write_drifting_run(struct drifting_run run, const char *folder)
{
    current = run;
    largest_error = 0;
    const int ranks = 2 * run.hosts;
    struct random_run dice = {.seed = 1};
    with_clock_error(clock_error);
    TRACE(ranks, .folder = folder, .unit_ns = 1000);
    for (int64_t step = 1; step <= DRIFT_STEPS; step++) {
        int64_t ready[MAX_RANKS];
        for (int rank = 0; rank < ranks; rank++)
            ready[rank] = step * STEP_US + random_below(&dice, SPREAD_US);
        if (run.traffic == DRIFT_ALLREDUCE)
            reduce_all(ready, ranks);
        else
            shift_data(ready, ranks, 1);
        if (run.traffic == DRIFT_HALO)
            shift_data(ready, ranks, ranks - 1);
    }
    for (int rank = 0; rank < ranks; rank++) {
        char host[16];
        snprintf(host, sizeof host, "node%d", rank / 2);
        on_rank(rank);
        set_host(host);
        if (run.killed)
            stop_at((int64_t)DRIFT_STEPS * STEP_US + STEP_US, "unfinished");
    }
    trace_end();
    with_clock_error(NULL);
    return largest_error;
}
