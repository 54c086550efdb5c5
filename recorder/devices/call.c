#include "recorder/devices/call.h"

#include "recorder/clock.h"
#include "recorder/define.h"
#include "recorder/jumps.h"
#include "recorder/measure/counters.h"
#include "recorder/pause.h"

#include <errno.h>

#define NOTICEABLE_SECONDS 20e-6

THREAD_LOCAL struct device_call device_call;

bool device_call_begin(struct device_function *function, uintptr_t frame)
{
    if (!thread_enter(frame))
        return false;
    const int saved_errno = errno;
    const uint32_t stack = callpath_capture((uintptr_t)function);
    struct thread *thread = stack == CALLPATH_UNSAFE ? NULL : thread_own();
    if (thread && !function->region)
        function->region = define_region(function->name, OTF2_REGION_ROLE_WRAPPER, function->paradigm) + 1;
    if (!thread || !function->region) {
        errno = saved_errno;
        entry_end();
        return false;
    }
    const uint32_t callpath = thread_callpath(thread, stack);
    const uint64_t enter = clock_now();
    thread_follow_pauses(thread, enter);
    thread_end_polls(thread);
    atomic_store_explicit(&thread->device_calls,
                          atomic_load_explicit(&thread->device_calls, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    device_call = (struct device_call){.thread = thread,
                                       .enter = enter,
                                       .region = function->region - 1,
                                       .is_recorded = thread->recorded,
                                       .has_work = thread->recorded && !settings.profile,
                                       .saved_errno = saved_errno};
    if (thread->recorded) {
        if (COUNTING)
            counters_take(thread, enter);
        RECORD(thread, EVENT_ENTER, enter, device_call.region, (uint32_t)(callpath + 1));
        journal_file_commit(&thread->file);
    }
    return true;
}

void device_call_launch(void)
{
    errno = device_call.saved_errno;
    entry_move(PLACE_DEVICE);
    if (UNLIKELY(this_entry.due & DUE_JUMP))
        jump_resume();
}

bool device_call_resume(void)
{
    if (this_entry.place != PLACE_DEVICE)
        return false;
    entry_move(PLACE_RECORDER);
    device_call.saved_errno = errno;
    return true;
}

uint64_t new_work_id(void)
{
    static _Atomic uint64_t last;
    return atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
}

void device_call_note(enum tarry_note note, uint64_t work)
{
    RECORD(device_call.thread, EVENT_NOTE, 0, note, work);
}

void device_call_leave(uint64_t time)
{
    device_call.leave = time;
    if (!device_call.is_recorded) {
        device_call.thread->last_unrecorded = time;
        return;
    }
    if (COUNTING)
        counters_take(device_call.thread, time);
    RECORD(device_call.thread, EVENT_LEAVE, time, device_call.region);
}

void device_call_finish(void)
{
    struct thread *thread = device_call.thread;
    const uint64_t now = clock_now();
    if (device_call.has_work && now > device_call.leave + (uint64_t)(NOTICEABLE_SECONDS * recording.rate))
        RECORD(thread, EVENT_FLUSH, device_call.leave, now - device_call.leave);
    errno = device_call.saved_errno;
    thread_release(thread);
}

void device_call_end(void)
{
    if (!device_call_resume())
        return;
    device_call_leave(clock_now());
    device_call_finish();
}
