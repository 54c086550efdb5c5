/* The steps of a frequent call between two bursts of a survey, which only counts it:
 *
 *     counted_begin, intents, counted_launch, (MPI), call_resume, counted_returned, counted.h, counted_end
 *
 * Whether a call stays out of the bursts is known only when it returns. If it does not, or has anything
 * unusual, counted_widen makes it one of call.h, which ends as those do. */
#pragma once

#include "recorder/mpi/call.h"
#include "recorder/survey/survey.h"

#define CALLER_SITE ((uintptr_t)__builtin_return_address(0))

/* Decides which wrapper to try. A signal handler may change that, until the entry has begun. */
ALWAYS_INLINE bool is_between_bursts(void)
{
    return this_thread && survey_is_between_bursts(this_thread);
}

/* A call that waits for nothing needs its path only if it is recorded. Unwinding also shows whether the
 * recorder may work on this stack, so that is done once for each caller and depth. */
ALWAYS_INLINE bool is_safe_origin(struct thread *thread, uintptr_t site, uintptr_t frame)
{
    const uint64_t origin = site ^ frame << 24;
    uint64_t *known = &mpi_of(thread)->safe_origins[origin * HASH_FACTOR >> (64 - SAFE_ORIGIN_BITS)];
    if (UNLIKELY(*known != origin) && callpath_capture(site) != CALLPATH_UNSAFE)
        *known = origin;
    return *known == origin;
}

/* False, with nothing done, when the call has to take the steps of call.h from the start. */
ALWAYS_INLINE bool counted_begin(struct call *call, const struct mpi_function *function, uintptr_t frame,
                                 uintptr_t site, bool may_wait)
{
    if (UNLIKELY(!entry_begin(frame))) {
        call->thread = NULL;
        return false;
    }
    const uint32_t stack = may_wait ? callpath_capture(site) : CALLPATH_NONE;
    const uint32_t region = atomic_load_explicit(&function->region, memory_order_relaxed);
    struct thread *thread = this_thread;
    uint32_t callpath = ID_NONE;
    if (UNLIKELY(!recording.live || thread->recorded || recording.concurrent ||
                 thread->state->polls.site_count || !region ||
                 !(may_wait ? thread_knows_callpath(thread, stack, &callpath)
                            : is_safe_origin(thread, site, frame)))) {
        call->thread = NULL;
        entry_end();
        return false;
    }
    struct thread_state *state = thread->state;
    call->thread = thread;
    call->frame = frame;
    call->quick_site = may_wait ? ID_NONE : 0;
    if (may_wait) /* then its intents may change errno */
        call->saved_errno = *thread->errno_at;
    state->region = region - 1;
    state->callpath = callpath;
    state->recorded = state->intent_count = 0;
    PUBLISH(state->serial, state->serial + MAX_JOURNAL_THREADS);
    PUBLISH(state->enter, clock_now());
    return true;
}

ALWAYS_INLINE void counted_launch(const struct call *call, bool may_wait)
{
    if (may_wait)
        *call->thread->errno_at = call->saved_errno;
    call_hand_over();
}

/* False when the survey has to look at the call. */
ALWAYS_INLINE bool counted_returned(const struct call *call, struct tally *tally)
{
    *tally = survey_tally(call->thread, call->thread->state->enter);
    const bool has_ended = pauses.for_good;
    tally->leave = clock_now();
    return LIKELY(!has_ended && survey_is_quiet(tally));
}

ALWAYS_INLINE void counted_end(struct call *call, const struct tally *tally)
{
    survey_add_call(tally);
    PUBLISH(call->thread->state->enter, 0);
    call->thread = NULL;
    entry_end();
}

/* Fills in what counted_begin has left out, and does the rest of call_returned. */
void counted_widen(struct call *call, struct mpi_function *function, uint64_t leave);
void counted_end_by_exception(struct call *call);

/* In place of call_unwind. */
ALWAYS_INLINE void counted_unwind(struct call *call)
{
    if (UNLIKELY(call->thread != NULL))
        counted_end_by_exception(call);
}
