/* The events that a thread's state implies, beyond its last record. */
#include "common/journal/thread_events.h"

/* A thread that polled this recently before the end counts as stuck in its polling loop. */
#define POLLING_SECONDS 0.5

static uint64_t callpath_field(uint32_t callpath)
{
    return (uint32_t)(callpath + 1);
}

static void note(struct thread_events *events, enum tarry_note kind, bool awaited)
{
    IMPLY(events, EVENT_NOTE, 0, kind, awaited);
}

static void note_message(struct thread_events *events, const struct operation *what, bool is_request,
                         bool awaited)
{
    if (what->peer != ID_NONE)
        add_attribute(events, ATTRIBUTE_PEER, what->peer);
    if (what->tag != ID_NONE)
        add_attribute(events, ATTRIBUTE_TAG, what->tag);
    if (is_request && what->kind == OPERATION_RECEIVE)
        add_attribute(events, ATTRIBUTE_REQUEST, what->number);
    note(events, what->kind == OPERATION_SEND ? NOTE_PENDING_SEND : NOTE_PENDING_RECEIVE, awaited);
}

static void note_pending(struct thread_events *events, const struct operation *what, bool is_request,
                         bool awaited)
{
    if (what->kind == OPERATION_NONE || what->kind > OPERATION_GROUP)
        return;
    if (what->kind == OPERATION_GROUP) {
        IMPLY(events, EVENT_GROUP_NOTE, 0, NOTE_PENDING_EPOCH, awaited, what->scope, what->peer);
        return;
    }
    const bool in_window = what->kind == OPERATION_WINDOW_COLLECTIVE || what->kind == OPERATION_TARGET;
    if (!add_attribute(events, in_window ? ATTRIBUTE_WINDOW : ATTRIBUTE_COMM, what->scope))
        return;
    if (what->kind == OPERATION_SEND || what->kind == OPERATION_RECEIVE) {
        note_message(events, what, is_request, awaited);
    } else if (what->kind == OPERATION_TARGET) {
        add_attribute(events, ATTRIBUTE_PEER, what->peer);
        note(events, NOTE_PENDING_EPOCH, awaited);
    } else {
        add_attribute(events, ATTRIBUTE_FUNCTION, what->peer);
        note(events, NOTE_PENDING_COLLECTIVE, awaited);
    }
}

static bool is_awaited_by_other(const struct traced_rank *rank, const struct thread_state *threads,
                                uint64_t waiter)
{
    for (uint32_t i = 0; waiter && i < rank->state.threads; i++)
        if (threads[i].serial == waiter)
            return true;
    return false;
}

/* A request is noted by the thread that last waited for it, else by the one that started it. */
static void note_requests(struct thread_events *events, const struct thread_state *threads, uint32_t thread,
                          bool in_call)
{
    for (uint32_t owner = 0; owner < events->rank->state.threads; owner++)
        for (size_t i = 0; i < MAX_VISIBLE_REQUESTS; i++) {
            const struct visible_request *request = &threads[owner].requests[i];
            if (request->what.kind == OPERATION_NONE)
                continue;
            const bool ours = request->waiter && request->waiter == threads[thread].serial;
            if (ours || (owner == thread && !is_awaited_by_other(events->rank, threads, request->waiter)))
                note_pending(events, &request->what, true, ours && in_call);
        }
}

static void note_intents(struct thread_events *events, const struct thread_state *state)
{
    for (size_t i = 0; i < state->intent_count && i < MAX_INTENTS; i++) {
        const struct operation *what = &state->intents[i];
        if (what->kind == OPERATION_SEND && state->recorded)
            IMPLY(events, EVENT_SEND, 0, what->peer, what->scope, what->tag, what->number);
        note_pending(events, what, false, true);
    }
}

static void add_open_polls(struct thread_events *events, const struct poll_run *run)
{
    uint64_t fields[MAX_RECORD_FIELDS];
    add_record(events, EVENT_POLLS, run->first, fields, poll_run_fields(run, fields));
}

/* Between two polls, the state still describes the last one. */
static bool is_polling(const struct thread_events *events, const struct thread_state *state, uint64_t end)
{
    const double recent = POLLING_SECONDS * rank_clock_rate(events->rank);
    return state->polls.site_count &&
           (end <= state->polls.last || (double)(end - state->polls.last) < recent);
}

static void add_unfinished(struct thread_events *events, const struct thread_state *threads, uint32_t thread,
                           uint64_t end)
{
    const struct thread_state *state = &threads[thread];
    /* A kill may come after a call's records were written, and before its state was cleared. */
    const bool in_call = state->enter > events->last_enter || is_polling(events, state, end);
    if (in_call && IMPLY(events, EVENT_ENTER, state->enter ? state->enter : state->polls.last, state->region,
                         callpath_field(state->callpath))) {
        note_intents(events, state);
        note_requests(events, threads, thread, true);
        add_attribute(events, ATTRIBUTE_UNFINISHED, 1);
        IMPLY(events, EVENT_LEAVE, end, state->region);
        return;
    }
    advance_time(events, end);
    note_requests(events, threads, thread, false);
    if (!state->exited && state->sampled_serial && state->sampled_serial == state->serial)
        add_attribute(events, ATTRIBUTE_CALLPATH, state->sampled_callpath);
    if (!state->exited)
        note(events, NOTE_OUTSIDE_MPI, false);
}

static void leave_open_regions(struct thread_events *events, uint64_t time)
{
    while (events->open_regions.count &&
           IMPLY(events, EVENT_LEAVE, time, events->open_regions.at[events->open_regions.count - 1]))
        continue;
}

void add_ending(struct thread_events *events)
{
    const struct traced_rank *rank = events->rank;
    const struct thread_state *threads = events->states, *state = &threads[events->thread];
    events->next.attributes_set = 0;
    if (state->is_stream) {
        leave_open_regions(events, 0);
        return;
    }
    if (state->polls.site_count && state->polls.first > events->last_enter && !events->paused)
        add_open_polls(events, &state->polls);

    if (state->team_end && state->head.version)
        leave_open_regions(events, state->team_end);

    const bool unfinished = rank_is_unfinished(rank) && state->head.version;
    /* A recorded call that never returned began before the pause. */
    const bool pause_is_unseen = rank->state.paused_at && !events->paused && events->first_time;
    if (pause_is_unseen && !(unfinished && state->enter && state->recorded))
        IMPLY(events, EVENT_MEASUREMENT, rank->state.paused_at, OTF2_MEASUREMENT_OFF);
    if (unfinished)
        add_unfinished(events, threads, events->thread, rank_latest_reading(rank).ticks);
    leave_open_regions(events, 0);
}
