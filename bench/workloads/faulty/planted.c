#include "planted.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_FAULTS = 4, CLEAN_STEPS = 11, MOST_STEPS = 1 << 14, PARTS = 10 };

static struct fault {
    char name[32];
    double size;
    int every, first;
    bool is_due;
    double began; /* in this step, or 0 */
    double seconds;
} faults[MOST_FAULTS];

static int fault_count, step = -1;
static double step_began, clean_steps[CLEAN_STEPS], usual_step, probes[MOST_STEPS];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int by_value(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The seconds of a fixed piece of work, which show how fast the core is just now. */
static double probe(void)
{
    static volatile unsigned cells[256];
    const double start = now();
    for (unsigned i = 0; i < 1U << 15; i++)
        cells[i % 256] += i;
    return now() - start;
}

bool plant_fault(const char *description, int rank)
{
    struct fault fault = {0};
    int owner;
    if (sscanf(description, "%31s %d %lf %d %d", fault.name, &owner, &fault.size, &fault.every,
               &fault.first) != 5 ||
        fault.every < 1 || fault_count == MOST_FAULTS)
        return false;
    if (owner == rank)
        faults[fault_count++] = fault;
    return true;
}

void begin_step(void)
{
    const double time = now();
    if (step >= 0 && step < CLEAN_STEPS)
        clean_steps[step] = time - step_began;
    step_began = time;
    if (++step == CLEAN_STEPS) {
        qsort(clean_steps, CLEAN_STEPS, sizeof *clean_steps, by_value);
        usual_step = clean_steps[CLEAN_STEPS / 2];
    }
    probes[step % MOST_STEPS] = probe();
    for (struct fault *fault = faults; fault < faults + fault_count; fault++) {
        fault->is_due = step >= CLEAN_STEPS && step % fault->every == fault->first;
        fault->began = 0;
    }
}

bool at_fault(const char *name)
{
    for (struct fault *fault = faults; fault < faults + fault_count; fault++) {
        if (!fault->is_due || strcmp(fault->name, name) != 0)
            continue;
        const double time = now();
        if (fault->began == 0)
            fault->began = time;
        if (time - fault->began < fault->size * usual_step)
            return true;
        fault->seconds += time - fault->began;
        fault->is_due = false;
    }
    return false;
}

void print_faults(void)
{
    printf("step %.6f\n", usual_step);
    for (int i = 0; i < fault_count; i++)
        printf("%s %.4f\n", faults[i].name, faults[i].seconds);
    const size_t length = (size_t)(step < MOST_STEPS ? step : MOST_STEPS) / PARTS;
    char line[32 * PARTS] = "probes";
    for (double *part = probes; length && part < probes + PARTS * length; part += length) {
        qsort(part, length, sizeof *part, by_value);
        snprintf(line + strlen(line), sizeof line - strlen(line), " %.3g", part[length / 2]);
    }
    printf("%s\n", line);
    fflush(stdout);
}
