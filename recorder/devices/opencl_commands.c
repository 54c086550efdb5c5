#include "recorder/devices/opencl_commands.h"

#include "recorder/clock.h"
#include "recorder/define.h"

#include <stdlib.h>

/* A barrier stands for no more work than this, or each command behind it could have thousands of notes. */
enum { MAX_BEHIND_BARRIER = 32, USUAL_NAME_SIZE = 256 };

cl_event *command_begin(struct command *command, struct device_function *function, uintptr_t frame)
{
    command->is_open = device_call_begin(function, frame);
    if (!command->is_open)
        return command->wanted;
    const bool has_work = device_call.has_work;
    device_call_launch();
    return has_work ? &command->event : command->wanted;
}

void command_await_queue(struct command *command)
{
    if (!command->is_open || !device_call.has_work || !device_call_resume())
        return;
    devices_lock();
    const struct queue *queue = find_queue(command->queue);
    if (queue)
        add_work_of_queue(&command->awaited, queue);
    devices_unlock();
    device_call_launch();
}

void forget_event(cl_event event)
{
    if (!event || !recording.live || devices_are_locked_here())
        return;
    devices_lock();
    bind_event(event, NULL, NULL, 0);
    devices_unlock();
}

/* With `is_kept`, the recorder holds on to the event too. */
static void hand_over_event(const struct command *command, bool is_kept)
{
    if (command->event && command->wanted)
        *command->wanted = command->event;
    else if (command->event && !is_kept)
        opencl.clReleaseEvent(command->event);
}

bool command_returned(struct command *command, cl_int status)
{
    const bool is_followed = command->is_open && device_call_resume();
    command->is_open = false;
    command->leave = is_followed ? clock_now() : 0;
    if (is_followed && device_call.has_work && status == CL_SUCCESS)
        return true;
    hand_over_event(command, false);
    if (command->wanted && status == CL_SUCCESS)
        forget_event(*command->wanted);
    free(command->awaited.at);
    if (is_followed) {
        device_call_leave(command->leave);
        device_call_finish();
    }
    return false;
}

/* The result is `room` or, for a long name, to be freed. */
static char *name_of_kernel(cl_kernel kernel, char room[USUAL_NAME_SIZE])
{
    size_t size = 0;
    if (kernel &&
        opencl.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, USUAL_NAME_SIZE, room, NULL) == CL_SUCCESS)
        return room;
    if (kernel)
        opencl.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *name = size ? calloc(1, size) : NULL;
    if (name)
        opencl.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    return name ? name : memcpy(room, "(native)", sizeof "(native)");
}

static void warn_of_untimed_queue(void)
{
    static atomic_flag is_noted = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&is_noted))
        define_property(
            PROPERTY_WARNING,
            "untimed_queue: the work of an OpenCL queue is missing, since its profiling could not be "
            "turned on; create it with CL_QUEUE_PROFILING_ENABLE");
}

static void add_gate(work_ids *ids, const struct queue *queue)
{
    for (size_t i = 0; i < queue->gate.count; i++)
        add_work_id(ids, queue->gate.at[i]);
}

/* Returns whether the queue has taken the event. */
static bool add_work(struct command *command, struct queue *queue, struct effect effect, const char *name)
{
    struct pending_work pending = {.work = {.id = new_work_id(), .bytes = effect.bytes},
                                   .event = command->event,
                                   .enter = device_call.enter,
                                   .leave = command->leave};
    struct work *work = &pending.work;
    work->kind = name ? WORK_KERNEL : effect.kind == COPIES_TO_HOST ? WORK_TO_HOST : WORK_TO_DEVICE;
    work->region = name ? kernel_region(OTF2_PARADIGM_OPENCL, name) : ID_NONE;
    add_gate(&work->awaited, queue);
    add_work_of_events(&work->awaited, queue, command->waits, command->wait_count);
    trim_work_ids(&work->awaited, SIZE_MAX);
    if (!add_pending(queue, &pending)) {
        free(work->awaited.at);
        return false;
    }
    queue->last_work = work->id;
    if (queue->in_order)
        queue->gate.count = 0;
    if (command->wanted)
        bind_event(command->event, queue, &work->id, 1);
    device_call_note(NOTE_LAUNCHES_WORK, work->id);
    if (effect.blocks)
        add_work_id(&command->awaited, work->id);
    return true;
}

/* Neither a marker nor a barrier is work: each passes on what it awaits. In order, they are the same. */
static void add_marker(const struct command *command, struct queue *queue, bool bars)
{
    work_ids ids = {0};
    add_work_of_events(&ids, queue, command->waits, command->wait_count);
    if (queue->in_order || command->wait_count)
        add_gate(&ids, queue);
    else
        add_work_of_queue(&ids, queue);
    trim_work_ids(&ids, MAX_BEHIND_BARRIER);
    if (bars || queue->in_order) {
        queue->gate.count = 0;
        for (size_t i = 0; i < ids.count; i++)
            add_work_id(&queue->gate, ids.at[i]);
    }
    if (queue->in_order)
        add_work_id(&ids, queue->last_work);
    if (command->wanted)
        bind_event(command->event, queue, ids.at, ids.count);
    free(ids.at);
}

/* The time is taken under the lock, so that no work can have been written with a later end. */
static void end_waiting(struct command *command)
{
    trim_work_ids(&command->awaited, SIZE_MAX);
    command->leave = clock_now();
    for (size_t i = 0; i < command->awaited.count; i++)
        device_call_note(NOTE_AWAITS_WORK, command->awaited.at[i]);
    note_awaited(&command->awaited, command->leave);
}

void command_end(struct command *command, struct effect effect)
{
    char room[USUAL_NAME_SIZE],
        *name = effect.kind == RUNS_KERNEL ? name_of_kernel(effect.kernel, room) : NULL;
    const bool has_work = effect.kind <= COPIES_TO_HOST && command->event,
               is_shared = has_work && command->wanted;
    /* Before another thread can collect it. */
    if (is_shared)
        opencl.clRetainEvent(command->event);
    struct queue *queue = effect.kind == ONLY_WAITS ? NULL : lock_queue(command->queue);
    bool is_kept = false;
    if (effect.kind == ONLY_WAITS) {
        devices_lock();
        add_work_of_events(&command->awaited, NULL, command->waits, command->wait_count);
    } else if (queue && has_work && queue->is_timed) {
        is_kept = add_work(command, queue, effect, name);
    } else if (queue) {
        add_marker(command, queue, effect.kind == BARS);
        if (has_work)
            warn_of_untimed_queue();
    }
    const bool is_due = command->awaited.count || (queue && queue->is_due);
    if (command->awaited.count)
        end_waiting(command);
    devices_unlock();

    device_call_leave(command->leave);
    if (is_shared && !is_kept)
        opencl.clReleaseEvent(command->event);
    hand_over_event(command, is_kept);
    if (name != room)
        free(name);
    free(command->awaited.at);
    if (is_due)
        collect_due_work();
    device_call_finish();
}
