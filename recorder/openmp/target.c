/* The `target` constructs. Each is a call that launches its copies and its kernel, and awaits them.
 *
 * The runtime says when it begins and ends each operation on the host. Those are the work's times, except
 * that a runtime may only enqueue, and then wait for all of it before it frees memory or returns. That wait
 * is added to the kernel, or else to the last copy. */
#include "recorder/clock.h"
#include "recorder/devices/call.h"
#include "recorder/devices/interfaces.h"
#include "recorder/devices/streams.h"
#include "recorder/openmp/callbacks.h"

#include <stdio.h>
#include <stdlib.h>

/* The kinds that do not wait are the others plus these. */
enum { NOWAIT_BIT = 8, ASYNC_BIT = 16 };

static _Thread_local struct {
    unsigned depth; /* of constructs and operations, the outermost of which is the call */
    bool is_followed;
    int device;
    const void *return_address;
    VECTOR(struct work) works;
    uint64_t drained; /* when the first callback came after the last work, or 0 */
} target __attribute__((tls_model("initial-exec")));

/* The rest is guarded by the lock of the devices. */
static VECTOR(struct target_device {
    struct device device;
    stream_list streams;
}) devices;

static struct target_device *device_numbered(int number)
{
    for (size_t i = 0; i < devices.count; i++)
        if (devices.at[i].device.number == (uint32_t)number)
            return &devices.at[i];
    const struct target_device added = {
        .device = {.paradigm = OTF2_PARADIGM_OPENMP, .interface = "OpenMP", .number = (uint32_t)number}};
    return recording_had_memory(VECTOR_PUSH(&devices, added)) ? &devices.at[devices.count - 1] : NULL;
}

/* OMPT does not name kernels, so each is named after its construct's function and line. */
static uint32_t region_of_kernel(uintptr_t return_address)
{
    static struct id_map regions;
    static uint64_t unloads;
    if (unloads != callpath_unloads())
        id_map_clear(&regions);
    unloads = callpath_unloads();
    uint32_t region = id_map_get(&regions, return_address);
    if (region != ID_NONE)
        return region;
    char name[512] = "target region";
    struct source_frame frame;
    if (return_address && callpath_name_function(return_address - 1, &frame, &(const char *){NULL}))
        snprintf(name, sizeof name, frame.line ? "%s:%u" : "%s", frame.function, frame.line);
    region = kernel_region(OTF2_PARADIGM_OPENMP, name);
    recording_had_memory(id_map_put(&regions, return_address, region));
    return region;
}

static void add_final_wait(uint64_t until)
{
    struct work *works = target.works.at, *last = &works[target.works.count - 1], *waited = last;
    while (waited > works && waited->kind != WORK_KERNEL)
        waited--;
    waited = waited->kind == WORK_KERNEL ? waited : last;
    const uint64_t ticks = until > last->end ? until - last->end : 0;
    for (struct work *work = waited; work <= last; work++) {
        work->start += work == waited ? 0 : ticks;
        work->end += ticks;
    }
}

static void write_works(void)
{
    devices_lock();
    struct target_device *device = device_numbered(target.device);
    for (size_t i = 0; device && i < target.works.count; i++) {
        struct work work = target.works.at[i];
        work.device_start = work.start;
        work.device_end = work.end;
        if (work.kind == WORK_KERNEL)
            work.region = region_of_kernel((uintptr_t)target.return_address);
        if (i) /* other threads' work may push it onto another stream */
            work.awaited = (work_ids){&target.works.at[i - 1].id, 1, 1};
        write_work(&device->device, &device->streams, false, &work);
    }
    devices_unlock();
}

static void begin_call(struct device_function *function, int device, const void *return_address)
{
    static atomic_bool is_in_use;
    /* A jump may have ended the last one. */
    if (target.depth && (!target.is_followed || this_entry.place == PLACE_DEVICE)) {
        target.depth++;
        return;
    }
    interface_comes_into_use(&is_in_use);
    target.depth = 1;
    target.device = device;
    target.return_address = return_address;
    target.works.count = target.drained = 0;
    target.is_followed = device_call_begin(function, CALLER_FRAME);
    if (target.is_followed)
        device_call_launch();
}

static void end_call(void)
{
    if (!target.depth || --target.depth || !target.is_followed || !device_call_resume())
        return;
    const uint64_t leave = clock_now();
    if (target.works.count) {
        add_final_wait(target.drained ? target.drained : leave);
        device_call_note(NOTE_AWAITS_WORK, target.works.at[target.works.count - 1].id);
    }
    device_call_leave(leave);
    if (target.works.count)
        write_works();
    device_call_finish();
}

static void follow_work(ompt_scope_endpoint_t endpoint, enum work_kind kind, uint64_t bytes)
{
    if (!target.depth || !target.is_followed || !device_call.has_work || !device_call_resume())
        return;
    const uint64_t now = clock_now();
    target.drained = 0;
    if (endpoint == ompt_scope_end) {
        if (target.works.count)
            target.works.at[target.works.count - 1].end = now;
    } else if (recording_had_memory(VECTOR_PUSH(
                   &target.works,
                   (struct work){
                       .id = new_work_id(), .kind = kind, .bytes = bytes, .start = now, .end = now}))) {
        device_call_note(NOTE_LAUNCHES_WORK, target.works.at[target.works.count - 1].id);
    }
    device_call_launch();
}

void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task,
               ompt_data_t *target_task, ompt_data_t *data, const void *return_address)
{
    (void)task, (void)target_task, (void)data;
    static struct device_function functions[] = {
        [ompt_target] = {"omp target", OTF2_PARADIGM_OPENMP, 0},
        [ompt_target_enter_data] = {"omp target enter data", OTF2_PARADIGM_OPENMP, 0},
        [ompt_target_exit_data] = {"omp target exit data", OTF2_PARADIGM_OPENMP, 0},
        [ompt_target_update] = {"omp target update", OTF2_PARADIGM_OPENMP, 0}};
    const unsigned plain = kind & ~(unsigned)NOWAIT_BIT;
    if (plain < ompt_target || plain > ompt_target_update)
        return;
    if (endpoint != ompt_scope_end)
        begin_call(&functions[plain], device, return_address);
    if (endpoint != ompt_scope_begin)
        end_call();
}

void on_target_data(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task, ompt_data_t *data,
                    ompt_id_t *operation, ompt_target_data_op_t kind, void *source, int source_device,
                    void *destination, int destination_device, size_t bytes, const void *return_address)
{
    (void)target_task, (void)data, (void)operation, (void)source, (void)destination;
    static struct device_function outside_constructs = {"omp_target_memcpy", OTF2_PARADIGM_OPENMP, 0};
    const unsigned plain = kind & ~(unsigned)ASYNC_BIT;
    const bool to_host = plain == ompt_target_data_transfer_from_device;
    if (!to_host && plain != ompt_target_data_transfer_to_device) {
        target.drained = target.drained ? target.drained : clock_now();
        return;
    }
    if (endpoint != ompt_scope_end)
        begin_call(&outside_constructs, to_host ? source_device : destination_device, return_address);
    follow_work(endpoint, to_host ? WORK_TO_HOST : WORK_TO_DEVICE, bytes);
    if (endpoint != ompt_scope_begin)
        end_call();
}

void on_target_submit(ompt_scope_endpoint_t endpoint, ompt_data_t *data, ompt_id_t *operation, unsigned teams)
{
    (void)data, (void)operation, (void)teams;
    follow_work(endpoint, WORK_KERNEL, 0);
}

void target_forget_thread(void)
{
    free(target.works.at);
    target = (__typeof__(target)){0};
}
