#include "recorder/devices/streams.h"

#include "common/min_max.h"
#include "common/symbols/demangle.h"
#include "recorder/define.h"
#include "recorder/thread.h"

#include <stdio.h>
#include <stdlib.h>

/* Beyond this many, work that overlaps is cut short. */
enum { MAX_STREAMS_OF_QUEUE = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL volatile bool is_holder;
static bool is_closed;

void devices_lock(void)
{
    is_holder = true;
    pthread_mutex_lock(&lock);
}

void devices_unlock(void)
{
    pthread_mutex_unlock(&lock);
    is_holder = false;
}

static THREAD_LOCAL bool is_locked_for_fork;

static void lock_for_fork(void)
{
    is_locked_for_fork = !is_holder;
    if (is_locked_for_fork)
        devices_lock();
}

static void unlock_after_fork(void)
{
    if (is_locked_for_fork)
        devices_unlock();
}

void devices_guard_fork(void)
{
    pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
}

bool devices_are_locked_here(void)
{
    return is_holder;
}

uint32_t kernel_region(OTF2_Paradigm paradigm, const char *name)
{
    static struct string_table names;
    static struct id_map regions;
    const uint32_t text = string_table_add(&names, name);
    uint32_t region = id_map_get(&regions, id_pair(paradigm, text));
    if (region != ID_NONE || !recording_had_memory(text != ID_NONE))
        return region;
    char *plain = strncmp(name, "_Z", 2) == 0 ? demangle(name) : NULL;
    region = define_region(plain ? plain : name, OTF2_REGION_ROLE_FUNCTION, paradigm);
    free(plain);
    recording_had_memory(id_map_put(&regions, id_pair(paradigm, text), region));
    return region;
}

void place_work(const struct device_clock *clock, struct work *work, uint64_t earliest, uint64_t latest)
{
    work->device_end = max_u64(work->device_end, work->device_start);
    const uint64_t start = device_clock_ticks(clock, work->device_start);
    const uint64_t length = device_clock_ticks(clock, work->device_end) - start;
    /* Its length is known better than its place. */
    latest = max_u64(latest, earliest);
    work->end = min_u64(max_u64(start, earliest) + length, latest);
    work->start = work->end - min_u64(length, work->end - earliest);
}

int compare_starts(const void *left, const void *right)
{
    const struct work *a = left, *b = right;
    if (a->device_start != b->device_start)
        return a->device_start > b->device_start ? 1 : -1;
    return (a->id > b->id) - (a->id < b->id);
}

static uint32_t window_of(struct device *device)
{
    if (!device->window) {
        const uint32_t name = define_string(device->interface);
        define((struct definition){DEFINE_GROUP, {0}, {device->paradigm, OTF2_GROUP_TYPE_COMM_LOCATIONS}},
               NULL, 0);
        const uint32_t group = define(
            (struct definition){DEFINE_GROUP, {0}, {device->paradigm, OTF2_GROUP_TYPE_COMM_SELF}}, NULL, 0);
        const uint32_t comm =
            define((struct definition){DEFINE_COMM, {name, group, ID_NONE, ID_NONE}, {0}}, NULL, 0);
        device->window = define((struct definition){DEFINE_WINDOW, {name, comm}, {0}}, NULL, 0) + 1;
    }
    return device->window - 1;
}

static struct device_stream *add_stream(struct device *device, stream_list *streams, const struct work *work)
{
    struct device_stream stream = {0};
    for (size_t i = 0; !stream.location && i < device->spare.count; i++)
        if (device->spare.at[i].device_end <= work->device_start) {
            stream = device->spare.at[i];
            device->spare.at[i] = device->spare.at[--device->spare.count];
        }
    if (!stream.location) {
        char name[64];
        snprintf(name, sizeof name, "%s[%u:%u]", device->interface, device->number, device->stream_count++);
        stream.location = thread_add_stream(define_string(name), device->paradigm);
    }
    return stream.location && recording_had_memory(VECTOR_PUSH(streams, stream))
               ? &streams->at[streams->count - 1]
               : NULL;
}

static struct device_stream *stream_for(struct device *device, stream_list *streams, bool in_order,
                                        const struct work *work)
{
    struct device_stream *first_free = NULL;
    for (size_t i = 0; i < streams->count; i++) {
        struct device_stream *stream = &streams->at[i];
        if (stream->device_end <= (in_order ? work->device_end : work->device_start))
            return stream;
        if (!first_free || stream->device_end < first_free->device_end)
            first_free = stream;
    }
    return streams->count < MAX_STREAMS_OF_QUEUE ? add_stream(device, streams, work) : first_free;
}

static void write_records(struct device *device, const struct device_stream *stream, const struct work *work)
{
    struct thread *location = stream->location;
    for (size_t i = 0; i < work->awaited.count; i++)
        if (work->awaited.at[i] != stream->last_work)
            RECORD(location, EVENT_NOTE, work->start, NOTE_AWAITS_WORK, work->awaited.at[i]);
    RECORD(location, EVENT_ATTRIBUTE, work->start, ATTRIBUTE_REQUEST, work->id);
    if (work->kind == WORK_KERNEL) {
        RECORD(location, EVENT_ENTER, work->start, work->region, 0);
        RECORD(location, EVENT_LEAVE, work->end, work->region);
        return;
    }
    const uint32_t window = window_of(device);
    RECORD(location, work->kind == WORK_TO_HOST ? EVENT_RMA_PUT : EVENT_RMA_GET, work->start, window, 0,
           work->bytes, work->id);
    RECORD(location, EVENT_RMA_COMPLETE_BLOCKING, work->end, window, work->id);
}

void write_work(struct device *device, stream_list *streams, bool in_order, const struct work *work)
{
    if (is_closed || !recording.live ||
        (work->kind == WORK_KERNEL ? work->region : window_of(device)) == ID_NONE)
        return;
    struct device_stream *stream = stream_for(device, streams, in_order, work);
    if (!stream)
        return;
    write_records(device, stream, work);
    thread_commit(stream->location);
    stream->last_work = work->id;
    stream->device_end = max_u64(stream->device_end, work->device_end);
}

void spare_streams(struct device *device, stream_list *streams)
{
    for (size_t i = 0; i < streams->count; i++)
        recording_had_memory(VECTOR_PUSH(&device->spare, streams->at[i]));
    free(streams->at);
    *streams = (stream_list){0};
}

void close_streams(void)
{
    for (uint32_t i = 0; !is_closed && i < thread_count(); i++)
        if (thread_at(i)->state->is_stream)
            journal_file_close(&thread_at(i)->file);
    is_closed = true;
}
