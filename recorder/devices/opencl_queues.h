/* OpenCL's command queues, and their work from its launch until its times have been read. */
#pragma once

#include "recorder/devices/opencl_api.h"
#include "recorder/devices/streams.h"

#include <stdatomic.h>

struct pending_work {
    struct work work;
    cl_event event;        /* retained */
    uint64_t enter, leave; /* of its launch */
    uint64_t awaited_by;   /* when the first call returned that awaited it, or 0 */
};

/* Guarded by the lock of the devices. */
struct queue {
    struct device *device;
    uint64_t serial;
    uint32_t references; /* the program's */
    bool in_order, is_timed;
    bool hides_profiling; /* it is on, and the program did not ask for it */
    VECTOR(cl_queue_properties) given_list;

    uint64_t last_work;
    work_ids gate; /* what its next work must await, through markers and barriers */

    VECTOR(struct pending_work) pending; /* by id, from `first_pending` on */
    size_t first_pending;
    bool is_busy;     /* among the busy queues */
    bool is_due;      /* worth a look for finished work */
    bool is_replaced; /* a newer queue has its handle */
    stream_list streams;
};

typedef VECTOR(struct queue *) queue_list;

extern atomic_bool opencl_is_in_use;

/* opencl_queues.c. These stand in for the library's functions. */

__typeof__(clCreateCommandQueue) wrap_clCreateCommandQueue;
__typeof__(clCreateCommandQueueWithProperties) wrap_clCreateCommandQueueWithProperties;
__typeof__(clRetainCommandQueue) wrap_clRetainCommandQueue;
__typeof__(clReleaseCommandQueue) wrap_clReleaseCommandQueue;
__typeof__(clGetCommandQueueInfo) wrap_clGetCommandQueueInfo;
__typeof__(clSetCommandQueueProperty) wrap_clSetCommandQueueProperty;
__typeof__(clGetEventProfilingInfo) wrap_clGetEventProfilingInfo;

/* Takes the lock, and returns the queue with this handle, which must be valid. NULL when memory ran out. */
struct queue *lock_queue(cl_command_queue handle);

/* The rest need the lock, where they do not say otherwise. */

/* NULL for a handle that has not been seen. */
struct queue *find_queue(cl_command_queue handle);
/* Gives up what a queue no longer needs, if the program has released it and it has no work. May free it. */
void retire_queue(struct queue *queue);

/* opencl_order.c: which work awaits which. */

void add_work_id(work_ids *ids, uint64_t id);
/* Adds the work behind these events, but for what the order of `queue` implies. That may be NULL. */
void add_work_of_events(work_ids *ids, const struct queue *queue, const cl_event *events, size_t count);
/* Adds what must end for all of the queue's commands so far to be done. */
void add_work_of_queue(work_ids *ids, const struct queue *queue);
/* Sorts them, and drops repeats and all but the latest `most`. */
void trim_work_ids(work_ids *ids, size_t most);
/* From now on the event stands for these. `queue` may be NULL, for one that stands for none. */
void bind_event(cl_event event, const struct queue *queue, const uint64_t *ids, size_t count);

/* opencl_collect.c */

/* Takes over the work's event and list. False, with nothing taken, if it will not be collected. */
bool add_pending(struct queue *queue, const struct pending_work *pending);
/* A call that awaited this work returned at `time`. Adds to `ids` what that work awaited in turn. */
void note_awaited(work_ids *ids, uint64_t time);
/* Without the lock: writes the finished work of the queues that are due, unless another thread is at it. */
void collect_due_work(void);
