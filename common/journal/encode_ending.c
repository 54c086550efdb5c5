/* The events that a thread's state implies, beyond its last record. */
#include "common/journal/encoder.h"

/* A thread that polled this recently before the end counts as stuck in its polling loop. */
#define POLLING_SECONDS 0.5

static uint64_t callpath_field(uint32_t callpath)
{
    return (uint32_t)(callpath + 1);
}

static void note(struct encoder *encoder, enum tarry_note kind, bool awaited)
{
    ENCODE(encoder, EVENT_NOTE, 0, kind, awaited);
}

static void note_message(struct encoder *encoder, const struct operation *what, bool is_request, bool awaited)
{
    if (what->peer != ID_NONE)
        encode_attribute(encoder, ATTRIBUTE_PEER, what->peer);
    if (what->tag != ID_NONE)
        encode_attribute(encoder, ATTRIBUTE_TAG, what->tag);
    if (is_request && what->kind == OPERATION_RECEIVE)
        encode_attribute(encoder, ATTRIBUTE_REQUEST, what->number);
    note(encoder, what->kind == OPERATION_SEND ? NOTE_PENDING_SEND : NOTE_PENDING_RECEIVE, awaited);
}

static void note_pending(struct encoder *encoder, const struct operation *what, bool is_request, bool awaited)
{
    if (what->kind == OPERATION_NONE || what->kind > OPERATION_GROUP)
        return;
    if (what->kind == OPERATION_GROUP) {
        ENCODE(encoder, EVENT_GROUP_NOTE, 0, NOTE_PENDING_EPOCH, awaited, what->scope, what->peer);
        return;
    }
    const bool in_window = what->kind == OPERATION_WINDOW_COLLECTIVE || what->kind == OPERATION_TARGET;
    if (!encode_attribute(encoder, in_window ? ATTRIBUTE_WINDOW : ATTRIBUTE_COMM, what->scope))
        return;
    if (what->kind == OPERATION_SEND || what->kind == OPERATION_RECEIVE) {
        note_message(encoder, what, is_request, awaited);
    } else if (what->kind == OPERATION_TARGET) {
        encode_attribute(encoder, ATTRIBUTE_PEER, what->peer);
        note(encoder, NOTE_PENDING_EPOCH, awaited);
    } else {
        encode_attribute(encoder, ATTRIBUTE_FUNCTION, what->peer);
        note(encoder, NOTE_PENDING_COLLECTIVE, awaited);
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
static void note_requests(struct encoder *encoder, const struct thread_state *threads, uint32_t thread,
                          bool in_call)
{
    for (uint32_t owner = 0; owner < encoder->rank->state.threads; owner++)
        for (size_t i = 0; i < MAX_VISIBLE_REQUESTS; i++) {
            const struct visible_request *request = &threads[owner].requests[i];
            if (request->what.kind == OPERATION_NONE)
                continue;
            const bool ours = request->waiter && request->waiter == threads[thread].serial;
            if (ours || (owner == thread && !is_awaited_by_other(encoder->rank, threads, request->waiter)))
                note_pending(encoder, &request->what, true, ours && in_call);
        }
}

static void note_intents(struct encoder *encoder, const struct thread_state *state)
{
    for (size_t i = 0; i < state->intent_count && i < MAX_INTENTS; i++) {
        const struct operation *what = &state->intents[i];
        if (what->kind == OPERATION_SEND && state->recorded)
            ENCODE(encoder, EVENT_SEND, 0, what->peer, what->scope, what->tag, what->number);
        note_pending(encoder, what, false, true);
    }
}

static void encode_open_polls(struct encoder *encoder, const struct poll_run *run)
{
    struct record record = {.kind = EVENT_POLLS, .count = 1, .time = run->first};
    record.fields[0] = run->last - run->first;
    for (size_t i = 0; i < run->site_count && i < MAX_POLL_SITES; i++) {
        record.fields[record.count++] = run->sites[i].region;
        record.fields[record.count++] = callpath_field(run->sites[i].callpath);
        record.fields[record.count++] = run->sites[i].count;
        record.fields[record.count++] = run->sites[i].ticks;
    }
    encode_event(encoder, &record);
}

/* Between two polls, the state still describes the last one. */
static bool is_polling(const struct encoder *encoder, const struct thread_state *state, uint64_t end)
{
    const double recent = POLLING_SECONDS * rank_clock_rate(encoder->rank);
    return state->polls.site_count &&
           (end <= state->polls.last || (double)(end - state->polls.last) < recent);
}

static void encode_unfinished(struct encoder *encoder, const struct thread_state *threads, uint32_t thread,
                              uint64_t end)
{
    const struct thread_state *state = &threads[thread];
    /* A kill may come after a call's records were written, and before its state was cleared. */
    const bool in_call = state->enter > encoder->last_enter || is_polling(encoder, state, end);
    if (in_call && ENCODE(encoder, EVENT_ENTER, state->enter ? state->enter : state->polls.last,
                          state->region, callpath_field(state->callpath))) {
        note_intents(encoder, state);
        note_requests(encoder, threads, thread, true);
        encode_attribute(encoder, ATTRIBUTE_UNFINISHED, 1);
        ENCODE(encoder, EVENT_LEAVE, end, state->region);
        return;
    }
    if (end > encoder->time && end <= INT64_MAX)
        encoder->time = end;
    note_requests(encoder, threads, thread, false);
    if (!state->exited && state->sampled_serial && state->sampled_serial == state->serial)
        encode_attribute(encoder, ATTRIBUTE_CALLPATH, state->sampled_callpath);
    if (!state->exited)
        note(encoder, NOTE_OUTSIDE_MPI, false);
}

void encode_ending(struct encoder *encoder, const struct thread_state *threads, uint32_t thread)
{
    const struct traced_rank *rank = encoder->rank;
    const struct thread_state *state = &threads[thread];
    OTF2_AttributeList_RemoveAllAttributes(encoder->attributes);
    if (state->polls.site_count && state->polls.first > encoder->last_enter && !encoder->paused)
        encode_open_polls(encoder, &state->polls);

    while (state->team_end && state->head.version && encoder->open_regions.count)
        ENCODE(encoder, EVENT_LEAVE, state->team_end,
               encoder->open_regions.at[encoder->open_regions.count - 1]);

    const bool unfinished = rank_is_unfinished(rank) && state->head.version;
    /* A recorded call that never returned began before the pause. */
    const bool pause_is_unseen = rank->state.paused_at && !encoder->paused && encoder->first_time;
    if (pause_is_unseen && !(unfinished && state->enter && state->recorded))
        ENCODE(encoder, EVENT_MEASUREMENT, rank->state.paused_at, OTF2_MEASUREMENT_OFF);
    if (unfinished)
        encode_unfinished(encoder, threads, thread, rank_latest_reading(rank).ticks);
    while (encoder->open_regions.count)
        ENCODE(encoder, EVENT_LEAVE, 0, encoder->open_regions.at[encoder->open_regions.count - 1]);
}
