#include "tests/programs/stacks/probe.h"

#include "common/symbols/stack_table.h"
#include "recorder/callpath/callpath.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct stack_table *table;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static struct callpath_sample sample;
static atomic_bool sampled;

static void store(const void *record, size_t size)
{
    pthread_mutex_lock(&table_lock);
    if (!stack_table_add(table, record, size))
        abort();
    pthread_mutex_unlock(&table_lock);
}

__attribute__((constructor)) static void start(void)
{
    table = stack_table_new();
    callpath_start(getenv("CALLER_ONLY") ? CALLPATH_SITE : CALLPATH_FULL, store);
}

static const char *describe(uint32_t callpath, bool with_places)
{
    static _Thread_local char *text;
    static _Thread_local size_t length;
    free(text);
    FILE *out = open_memstream(&text, &length);
    pthread_mutex_lock(&table_lock);
    const struct source_frame *frames;
    const size_t count = stack_table_frames(table, callpath, &frames);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "%s%s", !i ? "" : with_places ? " > " : " ", frames[i].function);
        if (with_places && frames[i].file)
            fprintf(out, "@%s:%u", frames[i].file, frames[i].line);
    }
    if (stack_table_lost_module(table))
        fprintf(stderr, "lost %s\n", stack_table_lost_module(table));
    pthread_mutex_unlock(&table_lock);
    fclose(out);
    return text;
}

void MPI_Show(void)
{
    puts(describe(callpath_capture(0), true));
    fflush(stdout);
}

const char *MPI_Functions(void)
{
    return describe(callpath_capture(0), false);
}

uint32_t MPI_Number(void)
{
    return callpath_capture(0);
}

static void take_sample(int number)
{
    (void)number;
    callpath_sample_in_handler(&sample);
    sampled = true;
}

void MPI_Sample_on_signal(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = take_sample}, NULL);
}

void MPI_Show_sample(void)
{
    while (!sampled)
        usleep(1000);
    puts(describe(callpath_of_sample(&sample), true));
}
