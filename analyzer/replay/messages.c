/* Point-to-point: sends travel to their receivers' owners and are matched there; receipts travel back. */
#include "analyzer/replay/channels.h"
#include "analyzer/replay/partitions.h"
#include "analyzer/replay/polling.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"

enum { SEGMENTS_AFTER_PROBE = 16 }; /* room for a few functions that are entered or left */

struct envelope {
    struct channel_key channel;
    struct moment send; /* none if it was not recorded */
    uint32_t index;     /* in the owner's sends */
    uint32_t places;    /* none for MESSAGE_PART */
    bool damaged;
};

enum arrival_state { UNMATCHED, MATCHED, SEND_UNRECORDED, SEND_DAMAGED };

/* Beside each receive. */
struct arrival {
    struct moment send;
    uint32_t index;
    uint8_t state;
    bool overtaken;
};

struct receipt {
    struct moment post;
    uint64_t link;
    uint32_t sender, index;
};

/* A matched receive, in the order of the calls that completed them. */
struct completion {
    uint32_t call, receive;
};

struct matching {
    struct replay *replay;
    const struct trace *trace;
    struct channels channels;
    TABLE(struct arrival) arrivals;
    TABLE(bool) owed; /* by owned rank: something was sent to it in vain */
    TABLE(struct completion) completions;
    readiness_table readiness;
    bool unfinished;
    struct exchange exchange;
};

static void note_surplus(struct matching *matching, const struct envelope *envelope)
{
    const struct channel_key *channel = &envelope->channel;
    matching->owed.at[channel->receiver - matching->trace->first_rank] = true;
    if (!envelope->send.segment)
        return;
    /* Where the receiver's recording is known to be whole, the program left the message, and nothing was
     * lost. */
    enum problem problem = PROBLEM_UNMATCHED_MESSAGES;
    if (channel->tag == NEIGHBOR_TAG)
        problem = PROBLEM_UNMATCHED_COLLECTIVES;
    else if (matching->trace->rank_states.at[channel->receiver] == RANK_FINALIZED)
        problem = PROBLEM_NEVER_RECEIVED;
    replay_missing_partner(matching->replay, problem, channel->sender, channel->receiver);
    if (matching->unfinished && channel->tag != NEIGHBOR_TAG)
        TABLE_PUSH(&matching->replay->unreceived, (struct loose_end){channel->receiver, channel->sender,
                                                                     channel->scope, channel->tag, 1, 0});
}

static void match_envelope(void *context, const void *record, void *answer)
{
    (void)answer;
    struct matching *matching = context;
    const struct envelope *envelope = record;
    struct channel *channel = channel_find(&matching->channels, envelope->channel);
    if (!envelope->places && envelope->send.segment && channel)
        TABLE_PUSH(&matching->readiness, (struct readiness){channel->head, envelope->send});
    const uint8_t state = envelope->send.segment ? MATCHED
                          : envelope->damaged    ? SEND_DAMAGED
                                                 : SEND_UNRECORDED;
    for (uint32_t places = envelope->places; places;) {
        const uint32_t receive = channel_take(&matching->channels, channel, &places);
        if (receive == ID_NONE) {
            note_surplus(matching, envelope);
            return;
        }
        if (matching->channels.entries[receive].kind != MESSAGE_SKIPPED)
            matching->arrivals.at[receive] = (struct arrival){envelope->send, envelope->index, state, false};
        else if (state == MATCHED)
            problem_add(&matching->replay->problems, PROBLEM_LEFT_OUT, envelope->channel.sender);
    }
}

static void send_envelopes(struct matching *matching)
{
    const struct trace *trace = matching->trace;
    matching->exchange = (struct exchange){
        .record_size = sizeof(struct envelope), .receive = match_envelope, .context = matching};
    exchange_open(&matching->exchange);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        for (size_t i = traffic_of(trace, rank)->sends; i < traffic_of(trace, rank + 1)->sends; i++) {
            const struct message *send = &trace->traffic.sends.at[i];
            if (send->kind == MESSAGE_VOID)
                continue;
            const bool skipped = send->kind == MESSAGE_SKIPPED;
            const struct envelope envelope = {.channel = {send->peer, rank, send->scope, send->tag},
                                              .send = enter_of(trace, rank, skipped ? 0 : send->start),
                                              .index = (uint32_t)i,
                                              .places = skipped ? send->done : send->kind != MESSAGE_PART,
                                              .damaged = trace->activity_of.at[send->start] == DAMAGED};
            exchange_send(&matching->exchange, trace->owner_of_rank.at[send->peer], &envelope,
                          sizeof envelope);
        }
    exchange_close(&matching->exchange);
}

static struct channel *channel_of(const struct matching *matching, uint32_t rank,
                                  const struct message *receive)
{
    return channel_find(&matching->channels,
                        (struct channel_key){rank, receive->peer, receive->scope, receive->tag});
}

/* A lost record shifts every later pair of its channel, which would invent waiting. That has happened when an
 * earlier receive of unknown source may have taken a message that is now left over, or when a channel with
 * receives left over pairs one with a send that began after it ended. */
static bool is_misaligned(const struct matching *matching, uint32_t rank, size_t index,
                          bool after_open_receive)
{
    const struct message *receive = &matching->trace->traffic.receives.at[index];
    if (after_open_receive && channel_of(matching, rank, receive)->surplus)
        return true;
    /* A killed job leaves receives over without losing a record; there, only the clocks can be at fault. */
    const uint64_t *states = matching->trace->rank_states.at;
    if (matching->trace->definitions.ours && (states[rank] & RANK_UNFINISHED) &&
        !((states[rank] | states[receive->peer]) & RANK_DAMAGED))
        return false;
    return matching->arrivals.at[index].send.time > matching->trace->times.at[receive->done + 1] &&
           channel_of(matching, rank, receive)->head != ID_NONE;
}

/* Whether both ends of the receive are known; if not, counts it as what it is. */
static bool is_whole(struct matching *matching, uint32_t rank, size_t index, bool after_open_receive)
{
    const struct trace *trace = matching->trace;
    struct replay *replay = matching->replay;
    const struct message *receive = &trace->traffic.receives.at[index];
    const uint8_t state = matching->arrivals.at[index].state;
    const enum problem unmatched =
        receive->tag == NEIGHBOR_TAG ? PROBLEM_UNMATCHED_COLLECTIVES : PROBLEM_UNMATCHED_MESSAGES;
    if (state == MATCHED && trace->activity_of.at[receive->start] != DAMAGED &&
        is_call(trace, receive->done)) {
        if (!is_misaligned(matching, rank, index, after_open_receive))
            return true;
        if (receive->kind == MESSAGE)
            problem_add(&replay->problems, unmatched, rank);
        return false;
    }
    const bool damaged = state == SEND_DAMAGED || trace->activity_of.at[receive->start] == DAMAGED ||
                         trace->activity_of.at[receive->done] == DAMAGED;
    if (receive->kind != MESSAGE || damaged)
        return false;
    if (state == UNMATCHED && !receive->done && matching->unfinished)
        TABLE_PUSH(&replay->unanswered,
                   (struct loose_end){rank, receive->peer, receive->scope, receive->tag, 1, 0});
    else if (state == UNMATCHED && receive->done)
        replay_missing_partner(replay, unmatched, rank, receive->peer);
    else if (state != UNMATCHED && (receive->done || trace->rank_states.at[rank] & RANK_WAS_PAUSED))
        problem_add(&replay->problems, PROBLEM_LEFT_OUT, rank);
    return false;
}

static void match_probe(struct matching *matching, uint32_t rank, uint32_t call, const struct moment *send)
{
    struct match match = match_of(matching->trace, MATCH_PROBE, call);
    match.partner = *send;
    replay_match(matching->replay, rank, call, &match, false);
}

/* The call that found the message of a receive, or 0. No recorder says what an MPI_Iprobe found, so that is
 * taken to be the message of the receive that follows it. */
static uint32_t probe_of(const struct trace *trace, uint32_t start)
{
    const enum call_role role = activity_at(trace, start)->role;
    if (role == ROLE_MPROBE || role == ROLE_IPROBE)
        return start;
    for (uint32_t segment = start - 1; segment && segment + SEGMENTS_AFTER_PROBE >= start; segment--) {
        const struct activity *activity = activity_at(trace, segment);
        if (activity->role == ROLE_IPROBE)
            return failed_polls_in(trace, segment) ? 0 : segment;
        if (activity->kind == ACTIVITY_UNKNOWN ||
            (activity->role != ROLE_USER && activity->role != ROLE_QUERY))
            break;
    }
    return 0;
}

/* A poll for a partition belongs to the receive that was last started on its channel. */
static void match_partitions(struct matching *matching, uint32_t rank)
{
    const struct trace *trace = matching->trace;
    for (size_t i = traffic_of(trace, rank)->receives; i < traffic_of(trace, rank + 1)->receives; i++) {
        const struct message *entry = &trace->traffic.receives.at[i];
        struct channel *channel = channel_of(matching, rank, entry);
        if (channel && entry->kind == MESSAGE)
            channel->started = (uint32_t)i + 1;
        if (!channel || entry->kind != MESSAGE_PART || !channel->started || !is_call(trace, entry->start))
            continue;
        const uint32_t receive = channel->started - 1;
        const struct moment ready =
            latest_ready(&matching->readiness, receive, matching->arrivals.at[receive].send,
                         trace->times.at[entry->start + 1]);
        if (ready.segment)
            match_probe(matching, rank, entry->start, &ready);
    }
}

static void list_completions(struct matching *matching, uint32_t rank)
{
    const struct trace *trace = matching->trace;
    /* A receive that is open when the recording ends by design has lost nothing. */
    const bool may_have_lost =
        !(trace->rank_states.at[rank] & RANK_ENDS_PAUSED) && matching->owed.at[rank - trace->first_rank];
    bool after_open_receive = false, has_parts = false;
    matching->completions.count = 0;
    for (size_t i = traffic_of(trace, rank)->receives; i < traffic_of(trace, rank + 1)->receives; i++) {
        const struct message *receive = &trace->traffic.receives.at[i];
        has_parts |= receive->kind == MESSAGE_PART;
        if (receive->kind == MESSAGE_OPEN && may_have_lost) {
            after_open_receive = true;
            /* In a finalized recording it is the program that never completed the receive. */
            if (!(trace->rank_states.at[rank] & (RANK_DAMAGED | RANK_UNFINISHED | RANK_FINALIZED)))
                problem_add(&matching->replay->problems, PROBLEM_MISSING_COMPLETIONS, rank);
        }
        if ((receive->kind != MESSAGE && receive->kind != MESSAGE_PROBED) ||
            !is_whole(matching, rank, i, after_open_receive))
            continue;
        const uint32_t probe =
            receive->kind == MESSAGE_PROBED ? receive->start : probe_of(trace, receive->start);
        if (probe)
            match_probe(matching, rank, probe, &matching->arrivals.at[i].send);
        if (receive->kind == MESSAGE)
            TABLE_PUSH(&matching->completions, (struct completion){receive->done, (uint32_t)i});
    }
    if (has_parts)
        match_partitions(matching, rank);
    SORT(matching->completions.at, matching->completions.count, leading_u32, NULL);
    if (is_threaded(trace, rank))
        SORT(matching->completions.at, matching->completions.count, leading_segment_time, trace);
}

static void mark_overtaken(struct matching *matching)
{
    tick earliest_of_later_calls = UINT64_MAX;
    tick earliest = UINT64_MAX;
    uint32_t call = 0;
    for (size_t i = matching->completions.count; i--;) {
        const struct completion *completion = &matching->completions.at[i];
        if (matching->channels.entries[completion->receive].tag == NEIGHBOR_TAG)
            continue;
        if (completion->call != call)
            earliest_of_later_calls = earliest;
        call = completion->call;
        struct arrival *arrival = &matching->arrivals.at[completion->receive];
        arrival->overtaken = earliest_of_later_calls < arrival->send.time;
        earliest = earlier(earliest, arrival->send.time);
    }
}

/* The link of each send has its place reserved, so that the links come out in order. */
static void take_receipt(void *context, const void *record, void *answer)
{
    (void)answer;
    struct matching *matching = context;
    const struct trace *trace = matching->trace;
    const struct receipt *receipt = record;
    const struct message *send = &trace->traffic.sends.at[receipt->index];
    matching->replay->links.at[receipt->index] = signal_link(send->start, receipt->link);
    const enum call_role role = activity_at(trace, send->done)->role;
    if (role == ROLE_TEST || ((role == ROLE_SEND || role == ROLE_SENDRECV || role == ROLE_WAIT) &&
                              receipt->post.time > trace->times.at[send->done])) {
        struct match match = match_of(trace, MATCH_SEND, send->done);
        match.partner = receipt->post;
        replay_match(matching->replay, receipt->sender, send->done, &match, false);
    }
}

/* Judges one call by the messages, or else the neighbours' data, that it completed. */
static void complete_call(struct matching *matching, uint32_t rank, const struct completion *first,
                          const struct completion *end, enum link_family family)
{
    const struct trace *trace = matching->trace;
    struct replay *replay = matching->replay;
    const uint32_t call = first->call;
    const uint32_t location = location_of(trace, rank, call);
    const uint64_t link = link_key(family, location, call - timeline_of(trace, location)->first);
    struct match match = match_of(trace, family == LINK_MESSAGES ? MATCH_RECEIVE : MATCH_NEIGHBOR, call);
    uint32_t count = 0;
    for (const struct completion *completion = first; completion < end; completion++) {
        const struct message *receive = &trace->traffic.receives.at[completion->receive];
        const struct arrival *arrival = &matching->arrivals.at[completion->receive];
        if ((receive->tag == NEIGHBOR_TAG) != (family == LINK_NEIGHBORS))
            continue;
        count++;
        if (keep_latest(&match.partner, &arrival->send))
            match.overtaken = arrival->overtaken;
        if (arrival->send.time > match.leave)
            problem_add(&replay->problems, PROBLEM_CLOCK_VIOLATIONS, rank);
        const struct receipt receipt = {enter_of(trace, rank, receive->start), link, receive->peer,
                                        arrival->index};
        exchange_send(&matching->exchange, trace->owner_of_rank.at[receive->peer], &receipt, sizeof receipt);
    }
    if (!count)
        return;
    TABLE_PUSH(&replay->links, await_link(call, link, count));
    replay->counts[COUNT_MESSAGES] += family == LINK_MESSAGES ? count : 0;

    const enum call_role role = activity_at(trace, call)->role;
    if (family == LINK_NEIGHBORS && role_awaits_requests(role)) {
        match.kind = MATCH_NONBLOCKING;
        match.started_as = MATCH_NEIGHBOR;
    }
    if (role == ROLE_RECEIVE || role == ROLE_SENDRECV || role_awaits_requests(role) || role == ROLE_NEIGHBOR)
        replay_match(replay, rank, call, &match, true);
}

static void complete_receives(struct matching *matching)
{
    const struct trace *trace = matching->trace;
    TABLE_ZEROS(&matching->replay->links, trace->traffic.sends.count);
    matching->exchange = (struct exchange){
        .record_size = sizeof(struct receipt), .receive = take_receipt, .context = matching};
    exchange_open(&matching->exchange);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        list_completions(matching, rank);
        mark_overtaken(matching);
        const struct completion *all = matching->completions.at;
        for (size_t first = 0, end = 0; first < matching->completions.count; first = end) {
            bool neighbors = false;
            for (; end < matching->completions.count && all[end].call == all[first].call; end++)
                neighbors |= trace->traffic.receives.at[all[end].receive].tag == NEIGHBOR_TAG;
            complete_call(matching, rank, all + first, all + end, LINK_MESSAGES);
            if (neighbors)
                complete_call(matching, rank, all + first, all + end, LINK_NEIGHBORS);
        }
    }
    exchange_close(&matching->exchange);
}

void replay_messages(struct replay *replay)
{
    const struct trace *trace = replay->trace;
    struct matching matching = {
        .replay = replay, .trace = trace, .channels.entries = trace->traffic.receives.at};
    TABLE_ZEROS(&matching.arrivals, trace->traffic.receives.count);
    TABLE_ZEROS(&matching.owed, trace->end_rank - trace->first_rank);
    matching.unfinished = any_rank_is(trace, RANK_UNFINISHED);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        channels_add(&matching.channels, rank, traffic_of(trace, rank)->receives,
                     traffic_of(trace, rank + 1)->receives);

    send_envelopes(&matching);
    TABLE_FREE(&matching.channels.next);
    sort_readiness(&matching.readiness);
    complete_receives(&matching);

    size_t kept = 0;
    TABLE_EACH (link, &replay->links)
        if (link->segment)
            replay->links.at[kept++] = *link;
    replay->links.count = kept;
    channels_free(&matching.channels);
    TABLE_FREE(&matching.arrivals);
    TABLE_FREE(&matching.owed);
    TABLE_FREE(&matching.readiness);
    TABLE_FREE(&matching.completions);
}
