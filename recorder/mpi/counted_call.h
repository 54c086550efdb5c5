/* The steps of a frequent call between two bursts of a survey, which only counts it:
 *
 *     counted_begin, intents, call_hand_over, (MPI), call_resume_at, counted_return, counted.h, counted_end
 *
 * Whether a call stays out of the bursts is known only when it returns. If it does not, or has anything
 * unusual, counted_widen makes it one of call.h, which ends as those do. */
#pragma once

#include "recorder/mpi/call.h"
#include "recorder/survey/survey.h"

#define CALLER_SITE ((uintptr_t)__builtin_return_address(0))

enum counted_kind { COUNTED_START, COUNTED_WAIT, COUNTED_COLLECTIVE };

/* Notes the origin in `known`, unless the recorder must not work on this stack. */
__attribute__((nothrow)) bool counted_learn_origin(uint64_t *known, uint64_t origin, uintptr_t site);
/* Fills in what counted_begin has left out, and does what counted_return has left of call_returned. */
void counted_widen(struct call *call, struct mpi_function *function, enum counted_kind kind, uintptr_t frame,
                   bool is_counted);

/* Decides which wrapper to try. A signal handler may change that, until the entry has begun. */
ALWAYS_INLINE bool is_between_bursts(void)
{
    return this_thread && this_thread->only_counts;
}

/* A call that waits for nothing needs its path only if it is recorded. Unwinding also shows whether the
 * recorder may work on this stack, so that is done once for each caller and depth. */
ALWAYS_INLINE bool is_safe_origin(const struct thread *thread, uintptr_t site, uintptr_t frame)
{
    const uint64_t origin = site ^ frame << 24;
    uint64_t *known = &mpi_of(thread)->safe_origins[origin * HASH_FACTOR >> (64 - SAFE_ORIGIN_BITS)];
    return LIKELY(*known == origin) || counted_learn_origin(known, origin, site);
}

/* False, with nothing done, when the call has to take the steps of call.h from the start. */
ALWAYS_INLINE bool counted_begin(const struct mpi_function *function, enum counted_kind kind, uintptr_t frame,
                                 uintptr_t site)
{
    if (UNLIKELY(!entry_begin(frame)))
        return false;
    uint32_t callpath = ID_NONE;
    const uint32_t stack = kind == COUNTED_START ? CALLPATH_NONE : callpath_capture(site);
    const struct thread *thread = this_thread;
    struct thread_state *state = thread->state;
    const uint32_t region = atomic_load_explicit(&function->region, memory_order_relaxed);
    if (UNLIKELY(!recording.live || !thread->only_counts || recording.concurrent || state->polls.site_count ||
                 !region || (kind == COUNTED_COLLECTIVE && survey_totals_of(thread)->awaits_starts) ||
                 !(kind == COUNTED_START ? is_safe_origin(thread, site, frame)
                                         : thread_knows_callpath(thread, stack, &callpath)))) {
        entry_end();
        return false;
    }
    state->region = region - 1;
    state->callpath = callpath;
    state->recorded = state->intent_count = 0;
    PUBLISH(state->serial, state->serial + MAX_JOURNAL_THREADS);
    PUBLISH(state->enter, ticks_of_counter(processor_counter()));
    return true;
}

/* Only a call that may wait has these two around its intents, which may change errno. */
ALWAYS_INLINE void counted_begin_intents(struct call *call)
{
    call->thread = this_thread;
    call->quick_site = ID_NONE;
    call->saved_errno = *call->thread->errno_at;
}

ALWAYS_INLINE void counted_end_intents(const struct call *call)
{
    *call->thread->errno_at = call->saved_errno;
}

/* False, with nothing done, when the survey has to look at the call. */
ALWAYS_INLINE bool counted_return(const struct thread *thread)
{
    return LIKELY(!pauses.for_good) &&
           survey_count_call(thread, thread->state->enter, ticks_of_counter(processor_counter()));
}

ALWAYS_INLINE void counted_end(const struct thread *thread)
{
    PUBLISH(thread->state->enter, 0);
    entry_end();
}

/* In place of call_unwind, for a variable that holds the frame while MPI works, and then 0. */
ALWAYS_INLINE void counted_unwind(const uintptr_t *frame)
{
    if (*frame)
        call_end_by_exception(*frame);
}
