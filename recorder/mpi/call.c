#include "recorder/mpi/call.h"

#include "recorder/define.h"
#include "recorder/measure/counters.h"
#include "recorder/mpi/skipped.h"

static uint32_t region_of(struct mpi_function *function)
{
    uint32_t region = atomic_load_explicit(&function->region, memory_order_relaxed);
    if (__builtin_expect(!region, false))
        function->region = region = define_region(function->name, function->role, OTF2_PARADIGM_MPI) + 1;
    return region - 1;
}

bool call_begin(struct call *call, struct mpi_function *function)
{
    struct thread *thread = thread_claim();
    call->thread = NULL;
    if (!thread)
        return false;
    call->saved_errno = *thread->errno_at;
    if (__builtin_expect(!thread->mpi, false) && !mpi_thread_start(thread)) {
        *thread->errno_at = call->saved_errno;
        return false;
    }
    const uint32_t region = region_of(function);
    const uint32_t callpath = thread_callpath(thread, callpath_capture());
    call->thread = thread;
    call->function = function;
    call->quick_site = ID_NONE;
    call->enter = clock_now();
    thread_follow_pauses(thread, call->enter);
    if (__builtin_expect(thread->resumed, false))
        note_what_was_skipped(thread);
    call->recorded = thread->recorded;
    if (COUNTING && call->recorded)
        counters_read(thread);

    struct thread_state *state = thread->state;
    if (!function->polls || !state->polls.site_count)
        state->serial += JOURNAL_THREADS_MOST;
    state->region = region;
    state->callpath = callpath;
    state->recorded = call->recorded;
    state->intent_count = 0;
    __atomic_store_n(&state->enter, call->enter, __ATOMIC_RELEASE);
    return true;
}

void call_returned(struct call *call)
{
    struct thread *thread = call->thread;
    call->leave = clock_now();
    call->saved_errno = *thread->errno_at;
    thread_end_polls(thread);
    if (__builtin_expect(call->quick_site != ID_NONE, false))
        thread->state->callpath = thread_callpath(thread, callpath_capture());
    if (COUNTING && call->recorded) {
        counters_record(thread, call->enter);
        counters_read(thread);
    }
    if (call->recorded)
        RECORD(thread, EVENT_ENTER, call->enter, thread->state->region,
               (uint32_t)(thread->state->callpath + 1));
}

void call_end(struct call *call)
{
    if (COUNTING && call->recorded)
        counters_record(call->thread, call->leave);
    if (call->recorded)
        RECORD_LATE(call, EVENT_LEAVE, call_region(call));
    call_finish(call);
}
