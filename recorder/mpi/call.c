#include "recorder/mpi/call.h"

#include "recorder/callpath/frame_rule.h"
#include "recorder/define.h"
#include "recorder/measure/counters.h"
#include "recorder/mpi/counted_call.h"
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

/* The steps of a call have their rare cases apart, so that the usual one saves no registers. */
#define RARE static __attribute__((noinline))

ALWAYS_INLINE void note_start(struct call *call, struct thread *thread, uint32_t callpath)
{
    call->saved_errno = *thread->errno_at;
    call->thread = thread;
    call->quick_site = ID_NONE;
    struct thread_state *state = thread->state;
    state->region = atomic_load_explicit(&call->function->region, memory_order_relaxed) - 1;
    state->callpath = callpath;
}

ALWAYS_INLINE void publish_start(struct call *call, struct thread *thread, uint64_t enter)
{
    struct thread_state *state = thread->state;
    if (LIKELY(!state->polls.site_count) || !call->function->polls)
        PUBLISH(state->serial, state->serial + MAX_JOURNAL_THREADS);
    state->recorded = call->recorded = thread->recorded;
    state->intent_count = 0;
    PUBLISH(state->enter, call->enter = enter);
}

RARE bool begin_in_general(struct call *call, uint32_t stack)
{
    struct thread *thread = this_thread;
    if ((stack == CALLPATH_UNSAFE || !thread || !mpi_of(thread) || !call->function->region) &&
        !(thread = prepare(call->function, stack))) {
        call->thread = NULL;
        entry_end();
        return false;
    }
    const int saved_errno = errno;
    const uint32_t callpath = thread_callpath(thread, stack);
    const uint64_t enter = clock_now();
    thread_follow_pauses(thread, enter);
    if (mpi_of(thread)->resumed && thread->recorded)
        note_what_was_skipped(thread);
    if (COUNTING && thread->recorded)
        counters_read(thread);
    errno = saved_errno;
    note_start(call, thread, callpath);
    publish_start(call, thread, enter);
    return true;
}

/* On x86-64 the call has left its return address there. */
static inline uintptr_t site_of(const struct call *call)
{
#ifdef __x86_64__
    return stack_word(call->frame - sizeof call->frame);
#else
    return (uintptr_t)call->function;
#endif
}

bool call_begin(struct call *call, struct mpi_function *function, uintptr_t frame)
{
    call->thread = NULL;
    call->frame = frame;
    call->function = function;
    if (!thread_enter(frame))
        return false;
    const uint32_t stack = callpath_capture(site_of(call));
    struct thread *thread = this_thread;
    const struct mpi_thread *mpi = thread ? mpi_of(thread) : NULL;
    if (UNLIKELY(!mpi || (mpi->resumed && thread->recorded) || COUNTING ||
                 !atomic_load_explicit(&call->function->region, memory_order_relaxed)))
        return begin_in_general(call, stack);
    uint32_t callpath;
    if (UNLIKELY(!thread_knows_callpath(thread, stack, &callpath)))
        return begin_in_general(call, stack);
    note_start(call, thread, callpath);
    const uint64_t enter = clock_now();
    if (UNLIKELY(pauses_have_changed(thread, enter)))
        return begin_in_general(call, stack);
    publish_start(call, thread, enter);
    return true;
}

static void take_into_survey(struct call *call)
{
    struct thread *thread = call->thread;
    const struct thread_state *state = thread->state;
    const bool is_collective = state->intent_count && (state->intents->kind == OPERATION_COLLECTIVE ||
                                                       state->intents->kind == OPERATION_WINDOW_COLLECTIVE);
    survey_take_call(thread, call->enter, call->leave,
                     call->function->ends_job ? CALL_OF_FINALIZE
                     : is_collective          ? CALL_OF_COLLECTIVE
                                              : CALL_OF_ANY_KIND);
    call->recorded = thread->recorded;
    thread_end_polls(thread);
    if (UNLIKELY(mpi_of(thread)->resumed))
        note_what_was_skipped(thread);
}

ALWAYS_INLINE void put_enter(struct thread *thread, uint64_t time)
{
    const uint64_t fields[] = {thread->state->region, (uint32_t)(thread->state->callpath + 1)};
    thread_put_record(thread, EVENT_ENTER, time, fields, 2);
}

RARE void return_in_general(struct call *call)
{
    struct thread *thread = call->thread;
    if (is_surveyed(thread))
        take_into_survey(call);
    else
        thread_end_polls(thread);
    if (!call->recorded)
        return;
    if (call->quick_site != ID_NONE)
        thread->state->callpath = thread_callpath(thread, callpath_capture(site_of(call)));
    if (COUNTING) {
        counters_record(thread, call->enter);
        counters_read(thread);
    }
    if (!thread_has_room(thread))
        thread_spill(thread);
    put_enter(thread, call->enter);
}

ALWAYS_INLINE bool counts_quickly(const struct call *call)
{
    return !call->function->ends_job && !pauses.for_good && !survey_totals_of(call->thread)->awaits_starts &&
           survey_count_call(call->thread, call->enter, call->leave);
}

void call_returned(struct call *call)
{
    call->leave = clock_now();
    struct thread *thread = call->thread;
    call->saved_errno = *thread->errno_at;
    if (UNLIKELY(thread->state->polls.site_count || call->quick_site != ID_NONE || COUNTING ||
                 !thread_has_room(thread) || (is_surveyed(thread) && !counts_quickly(call))))
        return_in_general(call);
    else if (call->recorded)
        put_enter(thread, call->enter);
}

bool counted_learn_origin(uint64_t *known, uint64_t origin, uintptr_t site)
{
    if (callpath_capture(site) == CALLPATH_UNSAFE)
        return false;
    *known = origin;
    return true;
}

void counted_widen(struct call *call, struct mpi_function *function, enum counted_kind kind, uintptr_t frame,
                   bool is_counted)
{
    struct thread *thread = call->thread = this_thread;
    call->function = function;
    call->frame = frame;
    call->quick_site = kind == COUNTED_START ? PATH_UNKNOWN : ID_NONE;
    call->enter = thread->state->enter;
    call->recorded = false;
    call->leave = survey_totals_of(thread)->head->end;
    call->saved_errno = *thread->errno_at;
    if (!is_counted)
        call_returned(call);
}

ALWAYS_INLINE void put_leave(const struct call *call)
{
    thread_put_record(call->thread, EVENT_LEAVE, call->leave, &(uint64_t){call_region(call)}, 1);
}

ALWAYS_INLINE void end_records(struct call *call)
{
    if (is_surveyed(call->thread) && UNLIKELY(!survey_ends_quickly(call->thread)))
        survey_end_call(call->thread);
    call_finish(call);
}

RARE void end_in_general(struct call *call)
{
    if (COUNTING && call->recorded)
        counters_record(call->thread, call->leave);
    if (call->recorded)
        RECORD_LATE(call, EVENT_LEAVE, call_region(call));
    end_records(call);
}

void call_end(struct call *call)
{
    if (UNLIKELY(COUNTING || !thread_has_room(call->thread))) {
        end_in_general(call);
        return;
    }
    if (call->recorded)
        put_leave(call);
    end_records(call);
}

/* The call gets its time only, as a failed one does. All that this takes is in the thread's state. */
static void end_unfinished_call(struct thread *thread)
{
    static struct mpi_function unknown;
    struct call call = {.thread = thread,
                        .function = &unknown,
                        .enter = thread->state->enter,
                        .recorded = thread->state->recorded,
                        .quick_site = ID_NONE};
    call_returned(&call);
    call_end(&call);
}

void call_end_by_exception(uintptr_t frame)
{
    if (call_resume_at(frame))
        end_unfinished_call(this_thread);
}

/* The wrapper's frame may be gone. */
void call_follow_jump(struct jump *jump)
{
    if (this_entry.place != PLACE_MPI)
        return;
    struct thread *thread = this_thread;
    entry_move(PLACE_RECORDER);
    /* MPI may yet return to that wrapper, and write there. */
    if (jump->is_presumed)
        mpi_of(thread)->statuses = (__typeof__(mpi_of(thread)->statuses)){0};
    end_unfinished_call(thread);
}

void call_note_resume(struct thread *thread)
{
    if (mpi_of(thread))
        mpi_of(thread)->resumed = true;
}
