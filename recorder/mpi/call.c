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
    if (COUNTING && call->recorded) {
        counters_record(thread, call->enter);
        counters_read(thread);
    }
    if (call->recorded)
        RECORD(thread, EVENT_ENTER, call->enter, thread->state->region,
               (uint32_t)(thread->state->callpath + 1));
}

static inline void finish(struct call *call)
{
    struct thread *thread = call->thread;
    if (!call->recorded)
        thread->last_unrecorded = call->leave;
    journal_file_commit(&thread->file);
    __atomic_store_n(&thread->state->enter, 0, __ATOMIC_RELEASE);
    *thread->errno_at = call->saved_errno;
    call->thread = NULL;
    thread_release(thread);
}

void call_end(struct call *call)
{
    if (COUNTING && call->recorded)
        counters_record(call->thread, call->leave);
    if (call->recorded)
        RECORD_LATE(call, EVENT_LEAVE, call_region(call));
    finish(call);
}

static struct poll_site *find_site(struct thread_state *state)
{
    struct poll_run *run = &state->polls;
    for (struct poll_site *site = run->sites; site < run->sites + run->site_count; site++)
        if (site->region == state->region && site->callpath == state->callpath)
            return site;
    return NULL;
}

void call_fold(struct call *call)
{
    struct thread *thread = call->thread;
    struct thread_state *state = thread->state;
    struct poll_run *run = &state->polls;
    call->leave = clock_now();
    call->saved_errno = *thread->errno_at;
    if (call->leave < call->enter)
        call->leave = call->enter;
    if (call->enter - run->last >= recording.poll_gap)
        thread_end_polls(thread);

    struct poll_site *site = find_site(state);
    if (!site) {
        if (run->site_count == POLL_SITES_MOST)
            thread_end_polls(thread);
        if (!run->site_count)
            run->first = call->enter;
        site = &run->sites[run->site_count];
        *site = (struct poll_site){.region = state->region, .callpath = state->callpath};
    }
    if (COUNTING && call->recorded)
        counters_follow_poll(thread, call->enter, !run->site_count);
    site->count++;
    site->ticks += call->leave - call->enter;
    run->last = call->leave;
    if (site->count == 1)
        __atomic_store_n(&run->site_count, run->site_count + 1, __ATOMIC_RELEASE);
    finish(call);
}
