/* Events have times only on a queue with profiling. So that is turned on, and hidden from a program that did
 * not ask for it. */
#include "recorder/devices/opencl_queues.h"

#include "recorder/devices/driver_threads.h"
#include "recorder/devices/interfaces.h"
#include "recorder/settings.h"
#include "recorder/thread.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_PROPERTY_WORDS = 64 };

atomic_bool opencl_is_in_use;

/* A released queue stays, for the sake of its events, until another gets its handle. */
static queue_list queues;
static struct id_map queue_of_handle;

static struct device *device_of(cl_device_id handle)
{
    static struct known_device {
        struct device device;
        cl_device_id handle;
        struct known_device *next;
    } * latest;
    struct known_device *known = latest;
    while (known && known->handle != handle)
        known = known->next;
    if (!known && (known = malloc(sizeof *known))) {
        const uint32_t number = latest ? latest->device.number + 1 : 0;
        *known = (struct known_device){
            {.paradigm = OTF2_PARADIGM_OPENCL, .interface = "OpenCL", .number = number}, handle, latest};
        latest = known;
    }
    return known ? &known->device : NULL;
}

struct queue *find_queue(cl_command_queue handle)
{
    const uint32_t index = id_map_get(&queue_of_handle, (uintptr_t)handle);
    return index == ID_NONE ? NULL : queues.at[index];
}

void retire_queue(struct queue *queue)
{
    if (queue->references || queue->is_busy)
        return;
    spare_streams(queue->device, &queue->streams);
    free(queue->pending.at);
    queue->pending = (__typeof__(queue->pending)){0};
    if (!queue->is_replaced)
        return;
    free(queue->gate.at);
    free(queue->given_list.at);
    free(queue);
}

static struct queue *add_queue(cl_command_queue handle, cl_device_id device,
                               cl_command_queue_properties properties)
{
    static uint64_t serial;
    struct queue *queue = malloc(sizeof *queue), *old = find_queue(handle);
    if (queue)
        *queue = (struct queue){.device = device_of(device),
                                .serial = ++serial,
                                .references = 1,
                                .in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                                .is_timed = properties & CL_QUEUE_PROFILING_ENABLE};
    const uint32_t index = old ? id_map_get(&queue_of_handle, (uintptr_t)handle) : (uint32_t)queues.count;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
    if (!recording_had_memory(queue && queue->device && VECTOR_RESERVE(&queues, index + 1) &&
                              id_map_put(&queue_of_handle, (uintptr_t)handle, index))) {
        free(queue);
        return NULL;
    }
    queues.at[index] = queue;
    queues.count += !old;
    if (old) {
        old->references = 0;
        old->is_replaced = true;
        retire_queue(old);
    }
    return queue;
}

/* An unknown queue comes from an extension's function. */
struct queue *lock_queue(cl_command_queue handle)
{
    devices_lock();
    struct queue *queue = find_queue(handle);
    if (queue && queue->references)
        return queue;
    devices_unlock();
    cl_device_id device = NULL;
    cl_command_queue_properties properties = 0;
    opencl.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    opencl.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    interface_comes_into_use(&opencl_is_in_use);
    devices_lock();
    queue = find_queue(handle);
    return queue && queue->references ? queue : add_queue(handle, device, properties);
}

/* Also before MPI_Init, since a queue's profiling cannot be turned on later. */
static bool needs_profiling(cl_command_queue_properties properties)
{
    interface_comes_into_use(&opencl_is_in_use);
    return !(properties & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) && !recording.stopped &&
           trace_is_wanted();
}

static void note_creation(cl_command_queue handle, cl_device_id device,
                          cl_command_queue_properties properties, bool has_added_profiling,
                          const cl_queue_properties *list, size_t words)
{
    if (!handle)
        return;
    const int saved_errno = errno;
    devices_lock();
    struct queue *queue = add_queue(handle, device, properties);
    if (queue && has_added_profiling) {
        queue->is_timed = queue->hides_profiling = true;
        for (size_t i = 0; i < words; i++)
            recording_had_memory(VECTOR_PUSH(&queue->given_list, list[i]));
    }
    devices_unlock();
    errno = saved_errno;
}

cl_command_queue wrap_clCreateCommandQueue(cl_context context, cl_device_id device,
                                           cl_command_queue_properties properties, cl_int *status)
{
    const bool adds = needs_profiling(properties);
    struct id_map threads = driver_threads_before();
    cl_command_queue timed =
        adds ? opencl.clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE, status)
             : NULL;
    cl_command_queue queue = timed ? timed : opencl.clCreateCommandQueue(context, device, properties, status);
    driver_threads_after(&threads);
    note_creation(queue, device, properties, timed, NULL, 0);
    return queue;
}

cl_command_queue wrap_clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                         const cl_queue_properties *list, cl_int *status)
{
    cl_queue_properties changed[MAX_PROPERTY_WORDS + 3] = {0}, *bits = NULL;
    size_t words = 0;
    for (; list && list[words] && words < MAX_PROPERTY_WORDS; words += 2) {
        memcpy(changed + words, list + words, 2 * sizeof *list);
        bits = list[words] == CL_QUEUE_PROPERTIES ? &changed[words + 1] : bits;
    }
    if (!bits) {
        changed[words] = CL_QUEUE_PROPERTIES;
        bits = &changed[words + 1];
    }
    const cl_command_queue_properties properties = *bits;
    *bits |= CL_QUEUE_PROFILING_ENABLE;
    const bool adds = needs_profiling(properties) && words < MAX_PROPERTY_WORDS;
    struct id_map threads = driver_threads_before();
    cl_command_queue timed =
        adds ? opencl.clCreateCommandQueueWithProperties(context, device, changed, status) : NULL;
    cl_command_queue queue =
        timed ? timed : opencl.clCreateCommandQueueWithProperties(context, device, list, status);
    driver_threads_after(&threads);
    note_creation(queue, device, properties, timed, list, list ? words + 1 : 0);
    return queue;
}

cl_int wrap_clRetainCommandQueue(cl_command_queue handle)
{
    devices_lock();
    struct queue *queue = find_queue(handle);
    if (queue)
        queue->references++;
    devices_unlock();
    return opencl.clRetainCommandQueue(handle);
}

/* It is counted first, since another thread's new queue may have the handle afterwards. */
cl_int wrap_clReleaseCommandQueue(cl_command_queue handle)
{
    const int saved_errno = errno;
    devices_lock();
    struct queue *queue = find_queue(handle);
    if (queue && queue->references && !--queue->references) {
        queue->is_due = true;
        retire_queue(queue);
    }
    devices_unlock();
    if (thread_enter(CALLER_FRAME)) {
        collect_due_work();
        entry_end();
    }
    errno = saved_errno;
    return opencl.clReleaseCommandQueue(handle);
}

static bool hides_profiling(cl_command_queue handle)
{
    devices_lock();
    const struct queue *queue = find_queue(handle);
    const bool hides = queue && queue->hides_profiling;
    devices_unlock();
    return hides;
}

static cl_int answer_with_given_list(cl_command_queue handle, size_t room, void *value, size_t *size)
{
    devices_lock();
    const struct queue *queue = find_queue(handle);
    const size_t bytes = queue->given_list.count * sizeof *queue->given_list.at;
    const bool fits = !value || room >= bytes;
    if (fits && value && bytes)
        memcpy(value, queue->given_list.at, bytes);
    if (fits && size)
        *size = bytes;
    devices_unlock();
    return fits ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int wrap_clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t room,
                                  void *value, size_t *size)
{
    if (name == CL_QUEUE_PROPERTIES_ARRAY && hides_profiling(queue) &&
        opencl.clGetCommandQueueInfo(queue, name, 0, NULL, &(size_t){0}) == CL_SUCCESS)
        return answer_with_given_list(queue, room, value, size);
    const cl_int status = opencl.clGetCommandQueueInfo(queue, name, room, value, size);
    if (name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && value && hides_profiling(queue))
        *(cl_command_queue_properties *)value &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

cl_int wrap_clSetCommandQueueProperty(cl_command_queue handle, cl_command_queue_properties properties,
                                      cl_bool enable, cl_command_queue_properties *old)
{
    const cl_int status = opencl.clSetCommandQueueProperty(handle, properties, enable, old);
    if (status != CL_SUCCESS)
        return status;
    struct queue *queue = lock_queue(handle);
    if (queue && old && queue->hides_profiling)
        *old &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    if (queue && properties & CL_QUEUE_PROFILING_ENABLE) {
        queue->is_timed = enable;
        queue->hides_profiling = false;
    }
    if (queue && properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        queue->in_order = !enable;
    devices_unlock();
    return status;
}

cl_int wrap_clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value,
                                    size_t *size)
{
    cl_command_queue queue = NULL;
    if (opencl.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL) ==
            CL_SUCCESS &&
        hides_profiling(queue))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return opencl.clGetEventProfilingInfo(event, name, room, value, size);
}
