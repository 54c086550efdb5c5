/* Reads the times of finished work from its events. It only asks, and never waits or flushes.
 *
 * One thread collects at a time, and it alone takes work from a queue, or a queue from the busy ones. So its
 * places in both hold while it lets go of the lock to call the driver. */
#include "recorder/clock.h"
#include "recorder/devices/interfaces.h"
#include "recorder/devices/opencl_queues.h"
#include "recorder/thread.h"

#include <stdlib.h>

enum { BATCH = 128, LAUNCHES_PER_LOOK = 32 };
/* How much unfinished work a look passes over in an out-of-order queue. */
enum { BRIEF_LOOK = 16, THOROUGH_LOOK = 4096 };

enum outcome { UNFINISHED, FINISHED, FAILED };

struct reading {
    cl_event event;
    enum outcome outcome;
    cl_ulong queued, start, end;
};

static pthread_mutex_t collecting = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool is_collector;
static atomic_bool is_over;
static queue_list busy;

bool add_pending(struct queue *queue, const struct pending_work *pending)
{
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
    if (is_over || !recording_had_memory(VECTOR_RESERVE(&busy, busy.count + 1) &&
                                         VECTOR_PUSH(&queue->pending, *pending)))
        return false;
    if (!queue->is_busy)
        busy.at[busy.count++] = queue;
    queue->is_busy = true;
    queue->is_due |= (queue->pending.count - queue->first_pending) % LAUNCHES_PER_LOOK == 0;
    return true;
}

static int by_id(const void *id, const void *pending)
{
    const uint64_t a = *(const uint64_t *)id, b = ((const struct pending_work *)pending)->work.id;
    return (a > b) - (a < b);
}

static void note_awaited_in(struct queue *queue, uint64_t id, work_ids *ids, uint64_t time)
{
    struct pending_work *first = queue->pending.at + queue->first_pending;
    struct pending_work *pending =
        bsearch(&id, first, queue->pending.count - queue->first_pending, sizeof *first, by_id);
    for (; pending && !pending->awaited_by;
         pending = queue->in_order && pending > first ? pending - 1 : NULL) {
        pending->awaited_by = time;
        queue->is_due = true;
        for (size_t i = 0; i < pending->work.awaited.count; i++)
            add_work_id(ids, pending->work.awaited.at[i]);
    }
}

void note_awaited(work_ids *ids, uint64_t time)
{
    for (size_t i = 0; i < ids->count; i++)
        for (size_t k = 0; k < busy.count; k++)
            note_awaited_in(busy.at[k], ids->at[i], ids, time);
}

static bool read_time(cl_event event, cl_profiling_info name, cl_ulong *time)
{
    return opencl.clGetEventProfilingInfo(event, name, sizeof *time, time, NULL) == CL_SUCCESS;
}

static enum outcome read_event(struct reading *reading)
{
    cl_event event = reading->event;
    cl_int status = -1;
    opencl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status > CL_COMPLETE)
        return UNFINISHED;
    const bool is_timed = status == CL_COMPLETE &&
                          read_time(event, CL_PROFILING_COMMAND_START, &reading->start) &&
                          read_time(event, CL_PROFILING_COMMAND_END, &reading->end);
    if (is_timed && !read_time(event, CL_PROFILING_COMMAND_QUEUED, &reading->queued))
        reading->queued = 0;
    opencl.clReleaseEvent(event);
    return is_timed ? FINISHED : FAILED;
}

/* A command is queued during its launch, which ties the two clocks together. */
static void place(struct device_clock *clock, struct pending_work *pending, const struct reading *reading,
                  uint64_t now)
{
    const uint64_t latest = pending->awaited_by ? pending->awaited_by : now;
    device_clock_observe(clock,
                         reading->queued && reading->queued <= reading->start
                             ? (struct clock_observation){reading->queued, pending->enter, pending->leave}
                             : (struct clock_observation){reading->start, pending->enter, latest});
    pending->work.device_start = reading->start;
    pending->work.device_end = reading->end;
    place_work(clock, &pending->work, pending->enter, latest);
}

/* The readings are of the pending work after the first `passed`, which is unfinished. */
static void take_readings(struct queue *queue, size_t passed, const struct reading *readings, size_t count)
{
    static struct work finished[BATCH];
    struct pending_work *first = queue->pending.at + queue->first_pending;
    const uint64_t now = clock_now();
    size_t finished_count = 0, kept = passed;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        struct pending_work *pending = &first[passed + i];
        if (readings[i].outcome == UNFINISHED) {
            first[kept++] = *pending;
        } else if (readings[i].outcome == FAILED) {
            free(pending->work.awaited.at);
        } else {
            place(&queue->device->clock, pending, &readings[i], now);
            is_sorted &= !finished_count || compare_starts(&finished[finished_count - 1], &pending->work) < 0;
            finished[finished_count++] = pending->work;
        }
    }
    const size_t taken = passed + count - kept;
    memmove(first + taken, first, kept * sizeof *first);
    queue->first_pending += taken;
    if (!is_sorted)
        qsort(finished, finished_count, sizeof *finished, compare_starts);
    for (size_t i = 0; i < finished_count; i++) {
        write_work(queue->device, &queue->streams, queue->in_order, &finished[i]);
        free(finished[i].awaited.at);
    }
}

static void collect_queue(struct queue *queue, size_t patience)
{
    static struct reading readings[BATCH];
    size_t passed = 0;
    /* Other threads may launch faster than this one reads. */
    for (size_t left = queue->pending.count - queue->first_pending; left && passed < patience;) {
        const size_t most = left < BATCH ? left : BATCH, passed_before = passed;
        for (size_t i = 0; i < most; i++)
            readings[i].event = queue->pending.at[queue->first_pending + passed + i].event;
        devices_unlock();
        size_t count = 0;
        for (; count < most && passed < patience; count++) {
            readings[count].outcome = read_event(&readings[count]);
            passed += readings[count].outcome == UNFINISHED;
        }
        devices_lock();
        take_readings(queue, passed_before, readings, count);
        left -= count;
    }
    if (queue->first_pending && 2 * queue->first_pending >= queue->pending.count) {
        queue->pending.count -= queue->first_pending;
        memmove(queue->pending.at, queue->pending.at + queue->first_pending,
                queue->pending.count * sizeof *queue->pending.at);
        queue->first_pending = 0;
    }
}

static void collect(bool is_thorough)
{
    is_collector = true;
    devices_lock();
    for (size_t i = busy.count; !is_over && i--;) {
        struct queue *queue = busy.at[i];
        if (!queue->is_due && !is_thorough)
            continue;
        queue->is_due = false;
        collect_queue(queue, queue->in_order ? 1 : is_thorough ? THOROUGH_LOOK : BRIEF_LOOK);
        if (queue->pending.count)
            continue;
        busy.at[i] = busy.at[--busy.count];
        queue->is_busy = false;
        retire_queue(queue);
    }
    devices_unlock();
    is_collector = false;
}

void collect_due_work(void)
{
    if (pthread_mutex_trylock(&collecting) != 0)
        return;
    collect(false);
    pthread_mutex_unlock(&collecting);
}

/* With `is_over`, no other thread changes these lists. */
static void release_unfinished(void)
{
    for (size_t i = 0; i < busy.count; i++)
        for (size_t k = busy.at[i]->first_pending; k < busy.at[i]->pending.count; k++)
            opencl.clReleaseEvent(busy.at[i]->pending.at[k].event);
}

void opencl_collect_all(bool is_last)
{
    if (!opencl_is_in_use || is_collector ||
        (is_last ? pthread_mutex_lock : pthread_mutex_trylock)(&collecting) != 0)
        return;
    collect(true);
    devices_lock();
    const bool ends = is_last && !atomic_exchange(&is_over, true);
    devices_unlock();
    if (ends)
        release_unfinished();
    pthread_mutex_unlock(&collecting);
}
