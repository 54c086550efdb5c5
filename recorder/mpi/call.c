#include "recorder/mpi/call.h"

#include "recorder/callpath/frame_rule.h"
#include "recorder/define.h"
#include "recorder/measure/counters.h"
#include "recorder/module.h"
#include "recorder/mpi/skipped.h"
#include "recorder/survey/survey.h"

#include <errno.h>

/* For a thread's or a function's first call. NULL when the call is to pass. */
static struct thread *prepare(struct mpi_function *function, uint32_t stack)
{
    if (stack == CALLPATH_UNSAFE || callpath_is_unsafe_here()) {
        recording_note_unseen(UNSEEN_IN_ALLOCATOR);
        return NULL;
    }
    const int saved_errno = errno;
    struct thread *thread = thread_own();
    if (thread && !function->region)
        function->region = define_region(function->name, function->role, OTF2_PARADIGM_MPI) + 1;
    const bool ready = thread && function->region && (mpi_of(thread) || mpi_thread_start(thread));
    errno = saved_errno;
    return ready ? thread : NULL;
}

bool call_begin(struct call *call, struct mpi_function *function, uintptr_t frame)
{
    call->thread = NULL;
    if (!thread_enter(frame))
        return false;
    const uint32_t stack = callpath_capture(stack_word(frame - sizeof frame));
    struct thread *thread = this_thread;
    if (UNLIKELY(stack == CALLPATH_UNSAFE || !thread || !mpi_of(thread) ||
                 !atomic_load_explicit(&function->region, memory_order_relaxed)) &&
        !(thread = prepare(function, stack))) {
        entry_end();
        return false;
    }
    call->saved_errno = *thread->errno_at;
    const uint32_t region = atomic_load_explicit(&function->region, memory_order_relaxed) - 1;
    const uint32_t callpath = thread_callpath(thread, stack);
    call->frame = frame;
    call->thread = thread;
    call->function = function;
    call->quick_site = ID_NONE;
    call->enter = clock_now();
    thread_follow_pauses(thread, call->enter);
    if (UNLIKELY(mpi_of(thread)->resumed) && thread->recorded)
        note_what_was_skipped(thread);
    call->recorded = thread->recorded;
    if (COUNTING && call->recorded)
        counters_read(thread);

    struct thread_state *state = thread->state;
    if (!function->polls || !state->polls.site_count)
        PUBLISH(state->serial, state->serial + MAX_JOURNAL_THREADS);
    state->region = region;
    state->callpath = callpath;
    state->recorded = call->recorded;
    state->intent_count = 0;
    __atomic_store_n(&state->enter, call->enter, __ATOMIC_RELEASE);
    return true;
}

static void take_into_survey(struct call *call)
{
    struct thread *thread = call->thread;
    const struct thread_state *state = thread->state;
    const bool is_collective = state->intent_count && (state->intents->kind == OPERATION_COLLECTIVE ||
                                                       state->intents->kind == OPERATION_WINDOW_COLLECTIVE);
    survey_take_call(thread, call->enter, call->leave,
                     call->function && call->function->ends_job ? CALL_OF_FINALIZE
                     : is_collective                            ? CALL_OF_COLLECTIVE
                                                                : CALL_OF_ANY_KIND);
    call->recorded = thread->recorded;
    thread_end_polls(thread);
    if (UNLIKELY(mpi_of(thread)->resumed))
        note_what_was_skipped(thread);
}

void call_returned(struct call *call)
{
    struct thread *thread = call->thread;
    call->leave = clock_now();
    call->saved_errno = *thread->errno_at;
    if (is_surveyed(thread))
        take_into_survey(call);
    else
        thread_end_polls(thread);
    if (__builtin_expect(call->quick_site != ID_NONE, false))
        thread->state->callpath = thread_callpath(thread, callpath_capture(0));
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
    if (is_surveyed(call->thread))
        survey_end_call(call->thread);
    call_finish(call);
}

/* The call gets its time only, as a failed one does. Its wrapper's frame may be gone. */
static void follow_jump(struct jump *jump)
{
    if (this_entry.place != PLACE_MPI)
        return;
    struct thread *thread = this_thread;
    if (!thread) { /* in a forked child */
        entry_end();
        return;
    }
    entry_move(PLACE_RECORDER);
    /* MPI may yet return to that wrapper, and write there. */
    if (jump->is_presumed)
        mpi_of(thread)->statuses = (__typeof__(mpi_of(thread)->statuses)){0};
    struct call call = {.thread = thread,
                        .enter = thread->state->enter,
                        .recorded = thread->state->recorded,
                        .quick_site = ID_NONE};
    call_returned(&call);
    call_end(&call);
}

static void resume(struct thread *thread)
{
    if (mpi_of(thread))
        mpi_of(thread)->resumed = true;
}

const struct recorder_module mpi_module = {.resume = resume, .jump = follow_jump};
