#include "recorder/measure/counters.h"

#include "common/archive_names.h"
#include "recorder/define.h"
#include "recorder/measure/papi_events.h"
#include "recorder/measure/perf_events.h"
#include "recorder/module.h"
#include "recorder/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct counter {
    const char *name;
    struct perf_event event;
    uint32_t definition;
    bool from_papi;
};

struct thread_counters {
    bool open;
    int descriptors[MAX_RECORDED_COUNTERS];
    struct papi_set papi;
    uint64_t inherited[MAX_RECORDED_COUNTERS], values[MAX_RECORDED_COUNTERS],
        after_poll[MAX_RECORDED_COUNTERS];
};

size_t counter_count;
static struct counter counters[MAX_RECORDED_COUNTERS];

static const char *why_perf_refuses(int error)
{
    if (error == EACCES || error == EPERM)
        return "not allowed; see /proc/sys/kernel/perf_event_paranoid";
    if (error == ENOENT || error == ENODEV || error == EOPNOTSUPP)
        return "this processor or virtual machine does not count it";
    return error == EBUSY ? "no hardware counter is free" : strerror(error);
}

/* NULL, or why it cannot be counted. */
static const char *open_counter(size_t index, struct thread_counters *own)
{
    if (counters[index].from_papi)
        return papi_set_add(&own->papi, counters[index].name);
    own->descriptors[index] = perf_event_start(&counters[index].event);
    return own->descriptors[index] < 0 ? why_perf_refuses(errno) : NULL;
}

static void close_all(struct thread_counters *own)
{
    for (size_t i = 0; i < counter_count; i++)
        if (!counters[i].from_papi && own->descriptors[i] >= 0)
            close(own->descriptors[i]);
    papi_set_close(&own->papi);
    own->open = false;
}

/* The names before it were cut apart in place. */
static bool is_repeated(const char *names, const char *name)
{
    for (const char *earlier = names; earlier < name; earlier += strlen(earlier) + 1)
        if (strcasecmp(earlier, name) == 0)
            return true;
    return false;
}

/* Complains of each event that the calling thread cannot count. */
static void choose_counters(void)
{
    static char *names; /* which the counters point into */
    const char *setting = settings.survey ? NULL : setting_text("TARRY_COUNTERS");
    names = setting ? strdup(setting) : NULL;
    /* They are tried side by side, since they compete for the hardware. */
    struct thread_counters trial = {0};
    for (char *rest = names, *name; (name = strsep(&rest, ",; \t\r\n"));) {
        if (!*name || is_repeated(names, name))
            continue;
        const char *refusal = "Tarry records at most 8 counters";
        if (counter_count < MAX_RECORDED_COUNTERS) {
            struct counter *counter = &counters[counter_count];
            *counter = (struct counter){.name = name};
            counter->from_papi = !perf_event_find(name, &counter->event);
            refusal = open_counter(counter_count, &trial);
        }
        if (refusal)
            settings_warn("TARRY_COUNTERS: %.48s is left out: %s", name, refusal);
        else
            counter_count++;
    }
    close_all(&trial);
}

static void define_counters(void)
{
    for (struct counter *counter = counters; counter < counters + counter_count; counter++) {
        const uint32_t name = define_string(counter->name);
        const uint32_t unit = define_string(counter->event.is_time ? "ns" : "#");
        counter->definition =
            define((struct definition){DEFINE_COUNTER, {name, unit}, {counter->from_papi}}, NULL, 0);
    }
}

uint32_t counter_definition(size_t counter)
{
    return counters[counter].definition;
}

static void open_all(struct thread_counters *own)
{
    bool whole = true, needs_papi = false, papi_is_whole = true;
    for (size_t i = 0; i < counter_count; i++) {
        const bool opened = !open_counter(i, own);
        whole &= opened;
        needs_papi |= counters[i].from_papi;
        papi_is_whole &= opened || !counters[i].from_papi;
        own->inherited[i] = own->values[i];
    }
    if (papi_is_whole)
        papi_set_start(&own->papi);
    if (!whole || needs_papi != own->papi.counting)
        define_property(PROPERTY_WARNING,
                        "counters_missing: a thread could not start all counters, so they are too low");
    own->open = true;
}

static void read_all(struct thread_counters *own)
{
    long long from_papi[MAX_RECORDED_COUNTERS];
    const bool has_papi = papi_set_read(&own->papi, from_papi);
    for (size_t i = 0, next_papi = 0; i < counter_count; i++) {
        uint64_t value = own->values[i] - own->inherited[i];
        if (!counters[i].from_papi)
            perf_event_read(own->descriptors[i], &value);
        else if (has_papi)
            value = (uint64_t)from_papi[next_papi++];
        own->values[i] = own->inherited[i] + value;
    }
}

static struct thread_counters *counters_of(const struct thread *thread)
{
    return thread->of_module[SLOT_OF_counters];
}

void counters_read(struct thread *thread)
{
    const int saved_errno = errno;
    struct thread_counters *own = counters_of(thread);
    if (!own)
        thread->of_module[SLOT_OF_counters] = own = calloc(1, sizeof *own);
    recording_had_memory(own);
    if (own) {
        if (!own->open)
            open_all(own);
        read_all(own);
    }
    errno = saved_errno;
}

void counters_record(struct thread *thread, uint64_t time)
{
    for (size_t i = 0; counters_of(thread) && i < counter_count; i++)
        RECORD(thread, EVENT_COUNTER, time, counters[i].definition, counters_of(thread)->values[i]);
}

void counters_take(struct thread *thread, uint64_t time)
{
    if (COUNTING) {
        counters_read(thread);
        counters_record(thread, time);
    }
}

void counters_follow_poll(struct thread *thread, uint64_t enter, bool starts_run)
{
    if (starts_run)
        counters_record(thread, enter);
    counters_read(thread);
    struct thread_counters *own = counters_of(thread);
    if (own)
        memcpy(own->after_poll, own->values, sizeof own->values);
}

static void record_after_polls(struct thread *thread, uint64_t time)
{
    for (size_t i = 0; counters_of(thread) && i < counter_count; i++)
        RECORD(thread, EVENT_COUNTER, time, counters[i].definition, counters_of(thread)->after_poll[i]);
}

/* A thread that takes over the location counts on from there. */
static void close_counters(struct thread *thread)
{
    if (counters_of(thread) && counters_of(thread)->open)
        close_all(counters_of(thread));
}

uint64_t counter_value(const struct thread *thread, size_t counter)
{
    return counters_of(thread) ? counters_of(thread)->values[counter] : 0;
}

const struct recorder_module counters_module = {.prepare = choose_counters,
                                                .start = define_counters,
                                                .pause = counters_take,
                                                .end_polls = record_after_polls,
                                                .exit_thread = close_counters,
                                                .give_back = close_counters};
