/* Folds failed polls into the thread's run of them.
 *
 * A tight polling loop would spend most of its time in the recorder. So once a site has been seen often in a
 * run, most of its polls are quick: they are known by the caller's address and stack pointer without
 * unwinding, and are taken to last as long as the site's last timed one. */
#pragma once

#include "recorder/mpi/call.h"

#define POLL_ORIGIN ((struct poll_origin){__builtin_return_address(0), __builtin_dwarf_cfa()})

void fold_timed_poll(struct call *call, struct poll_origin origin);

static inline bool is_same_origin(struct poll_origin one, struct poll_origin other)
{
    return one.return_address == other.return_address && one.stack == other.stack;
}

ALWAYS_INLINE bool begin_quick_poll(struct call *call, struct thread *thread, uint32_t index)
{
    struct thread_state *state = thread->state;
    call->enter = clock_now();
    if (UNLIKELY(call->enter - state->polls.last >= recording.poll_gap))
        return false;
    call->thread = thread;
    call->quick_site = index;
    call->recorded = thread->recorded;
    call->saved_errno = *thread->errno_at;
    state->region = state->polls.sites[index].region;
    state->callpath = state->polls.sites[index].callpath;
    state->intent_count = 0;
    __atomic_store_n(&state->enter, call->enter, __ATOMIC_RELEASE);
    return true;
}

/* In place of call_begin. */
ALWAYS_INLINE bool poll_begin(struct call *call, struct mpi_function *function, struct poll_origin origin)
{
    struct thread *thread = this_thread;
    call->frame = (uintptr_t)origin.stack;
    call->function = function;
    if (LIKELY(thread && thread_enter(call->frame))) {
        const uint64_t count = thread->state->polls.site_count;
        const struct quick_site *site = count ? mpi_of(thread)->quick_sites : NULL;
        for (uint32_t i = 0; i < count; i++, site++)
            if (LIKELY(is_same_origin(site->origin, origin) && site->credit && site->function == function &&
                       begin_quick_poll(call, thread, i)))
                return true;
        entry_end();
    }
    return call_begin(call, function, call->frame);
}

/* In place of call_returned and call_end, for a poll that found nothing. */
ALWAYS_INLINE void poll_fold(struct call *call, struct poll_origin origin)
{
    if (UNLIKELY(call->quick_site == ID_NONE)) {
        fold_timed_poll(call, origin);
        return;
    }
    struct thread *thread = call->thread;
    struct poll_run *run = &thread->state->polls;
    struct quick_site *site = &mpi_of(thread)->quick_sites[call->quick_site];
    const uint64_t interval = call->enter - run->last;
    site->credit--;
    run->sites[call->quick_site].count++;
    run->sites[call->quick_site].ticks += site->ticks < interval ? site->ticks : interval;
    PUBLISH(run->last, call->enter);
    __atomic_store_n(&thread->state->enter, 0, __ATOMIC_RELEASE);
    call->thread = NULL;
    entry_end();
}
