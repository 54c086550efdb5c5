/* One MPI call on its way through a wrapper. While MPI works, the call stands in the thread's state, with
 * what it waits for; its records are written when it returns:
 *
 *     call_begin, intents, call_launch, (MPI), call_resume, call_returned, records, call_end
 *
 * polls.h has the steps of a poll, and counted_call.h those between the bursts of a survey. */
#pragma once

#include "common/archive_names.h"
#include "recorder/clock.h"
#include "recorder/jumps.h"
#include "recorder/mpi/comms.h"
#include "recorder/mpi/requests.h"
#include "recorder/pause.h"

#include <otf2/OTF2_Definitions.h>
#include <otf2/OTF2_Events.h>

struct mpi_function {
    const char *name;
    OTF2_RegionRole role;
    bool polls, ends_job;
    atomic_bool is_warned_of;
    _Atomic uint32_t region; /* its definition plus 1, or 0 before the first call */
};

#define PATH_UNKNOWN (ID_NONE - 1)

struct call {
    struct thread *thread;
    struct mpi_function *function;
    uintptr_t frame; /* the stack pointer of its caller */
    uint64_t enter, leave;
    bool recorded; /* false in a pause, when calls are only followed */
    int saved_errno;
    uint32_t quick_site; /* of a quick poll; else ID_NONE, or PATH_UNKNOWN while the call has no path */
    /* What a hook before MPI leaves for one after it. */
    struct comm comm;
    struct window *window;
    struct file *file;
    uint64_t handle;
    size_t watched; /* requests */
    union {
        MPI_Status status;
        struct request request; /* a copy of a partitioned one */
    };
};

/* False when the call is to pass untouched. */
bool call_begin(struct call *call, struct mpi_function *function, uintptr_t frame);
void call_returned(struct call *call);
void call_end(struct call *call);
void call_end_by_exception(uintptr_t frame);
/* The hooks of a module. */
void call_follow_jump(struct jump *jump);
void call_note_resume(struct thread *thread);

/* What ends every call, after its records. */
ALWAYS_INLINE void call_finish(struct call *call)
{
    struct thread *thread = call->thread;
    if (!call->recorded)
        thread->last_unrecorded = call->leave;
    journal_file_commit(&thread->file);
    __atomic_store_n(&thread->state->enter, 0, __ATOMIC_RELEASE);
    *thread->errno_at = call->saved_errno;
    call->thread = NULL;
    if (UNLIKELY(thread_is_due(thread)))
        thread_flush_and_release(thread);
    else
        entry_end();
}

/* Makes the call start at an earlier time. */
static inline void call_backdate(struct call *call, uint64_t enter)
{
    call->enter = enter;
    PUBLISH(call->thread->state->enter, enter);
}

ALWAYS_INLINE void call_hand_over(void)
{
    entry_move(PLACE_MPI);
    if (UNLIKELY(this_entry.due & DUE_JUMP))
        jump_resume();
}

ALWAYS_INLINE void call_launch(const struct call *call)
{
    *call->thread->errno_at = call->saved_errno;
    call_hand_over();
}

/* False when the call was ended meanwhile, by a fork or by a jump that has come back after all. */
ALWAYS_INLINE bool call_resume_at(uintptr_t frame)
{
    if (UNLIKELY(this_entry.place != PLACE_MPI || this_entry.frame != frame))
        return false;
    entry_move(PLACE_RECORDER);
    return true;
}

ALWAYS_INLINE bool call_resume(struct call *call)
{
    if (LIKELY(call_resume_at(call->frame)))
        return true;
    call->thread = NULL;
    return false;
}

/* Runs at the end of every wrapper, and has work only when an error handler threw an exception. */
ALWAYS_INLINE void call_unwind(struct call *call)
{
    if (UNLIKELY(call->thread != NULL))
        call_end_by_exception(call->frame);
}

/* A copy of what comm_of gives would go through the stack, and stall. */
ALWAYS_INLINE void call_use_comm(struct call *call, MPI_Comm comm)
{
    if (LIKELY(comm == MPI_COMM_WORLD))
        call->comm = world_comm;
    else
        call->comm = comm_look_up(call->thread, comm);
}

static inline void call_intend(const struct call *call, struct operation what)
{
    struct thread_state *state = call->thread->state;
    if (what.scope == ID_NONE || state->intent_count == MAX_INTENTS)
        return;
    /* A copy of the whole would load across the stores that made it, which stalls. */
    struct operation *intent = &state->intents[state->intent_count++];
    intent->kind = what.kind;
    intent->scope = what.scope;
    intent->peer = what.peer;
    intent->tag = what.tag;
    intent->number = what.number;
}

static inline uint32_t call_region(const struct call *call)
{
    return call->thread->state->region;
}

/* Whether the communicator's traffic is recorded; counts the call if not. */
static inline bool call_is_traced(const struct call *call, uint32_t scope)
{
    if (scope == ID_NONE)
        call->thread->state->foreign_calls++;
    return scope != ID_NONE;
}

/* Records at the call's start, and at its end. The first kind must come first. */
#define RECORD_EARLY(call, kind, ...) RECORD((call)->thread, kind, 0, __VA_ARGS__)
#define RECORD_LATE(call, kind, ...) RECORD((call)->thread, kind, (call)->leave, __VA_ARGS__)
