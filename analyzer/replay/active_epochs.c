/* Post, start, complete and wait: access epochs travel to their targets' owners, and meet the exposure
 * epochs. */
#include "analyzer/replay/channels.h"
#include "analyzer/replay/epochs.h"
#include "analyzer/support/exchange.h"

struct access_epoch {
    struct channel_key channel;
    struct moment complete;
    tick last_operation;
    uint32_t index; /* in the origin's `starts` */
    uint32_t places;
};

struct exposure_reply {
    struct moment post;
    uint64_t link; /* 0 unless both epochs were closed */
    bool matched;
};

/* Beside each entry of `posts`. */
struct visit {
    struct moment complete;
    tick last_operation;
    bool matched;
};

struct pairing {
    struct replay *replay;
    const struct trace *trace;
    const struct epochs *epochs;
    struct channels channels;
    TABLE(struct visit) visits;
    TABLE(struct moment) posts; /* beside `starts` */
};

static void meet_exposure(void *context, const void *record, void *answer)
{
    struct pairing *pairing = context;
    const struct access_epoch *epoch = record;
    const uint32_t target = epoch->channel.receiver;
    struct channel *channel = channel_find(&pairing->channels, epoch->channel);
    struct exposure_reply reply = {0};
    uint32_t places = epoch->places;
    for (uint32_t index; places && (index = channel_take(&pairing->channels, channel, &places)) != ID_NONE;) {
        const struct message *post = &pairing->epochs->posts.at[index];
        reply.matched = true;
        if (post->kind == MESSAGE_SKIPPED)
            continue;
        pairing->visits.at[index] = (struct visit){epoch->complete, epoch->last_operation, true};
        reply.post = enter_of(pairing->trace, target, post->start);
        if (epoch->complete.segment && is_call(pairing->trace, post->done))
            reply.link = link_key(LINK_EXPOSURE, location_of(pairing->trace, target, post->done), post->done);
    }
    memcpy(answer, &reply, sizeof reply);
}

static void take_exposure_answer(void *context, const void *record, const void *answer)
{
    struct pairing *pairing = context;
    const struct access_epoch *epoch = record;
    const struct exposure_reply *reply = answer;
    const struct message *start = &pairing->epochs->starts.at[epoch->index];
    if (start->kind == MESSAGE_SKIPPED)
        return;
    pairing->posts.at[epoch->index] = reply->post;
    if (reply->link)
        TABLE_PUSH(&pairing->replay->links, signal_link(start->done, reply->link));
    if (!reply->matched)
        replay_missing_partner(pairing->replay, PROBLEM_UNMATCHED_EPOCHS, epoch->channel.sender, start->peer);
    else if (!reply->post.segment)
        problem_add(&pairing->replay->problems, PROBLEM_LEFT_OUT, epoch->channel.sender);
}

static const struct rank_epochs *epochs_of(const struct pairing *pairing, uint32_t rank)
{
    return &pairing->epochs->of_rank.at[rank - pairing->trace->first_rank];
}

static void send_access_epochs(struct pairing *pairing)
{
    const struct trace *trace = pairing->trace;
    struct exchange exchange = {.record_size = sizeof(struct access_epoch),
                                .answer_size = sizeof(struct exposure_reply),
                                .receive = meet_exposure,
                                .take_answer = take_exposure_answer,
                                .context = pairing};
    exchange_open(&exchange);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        for (size_t i = epochs_of(pairing, rank)->starts; i < epochs_of(pairing, rank + 1)->starts; i++) {
            const struct message *start = &pairing->epochs->starts.at[i];
            const bool skipped = start->kind == MESSAGE_SKIPPED;
            const struct access_epoch epoch = {.channel = {start->peer, rank, start->scope, 0},
                                               .complete = enter_of(trace, rank, skipped ? 0 : start->done),
                                               .last_operation = pairing->epochs->last_operations.at[i],
                                               .index = (uint32_t)i,
                                               .places = skipped ? start->done : 1};
            exchange_send(&exchange, trace->owner_of_rank.at[start->peer], &epoch, sizeof epoch);
        }
    exchange_close(&exchange);
}

static void judge_against_post(struct pairing *pairing, uint32_t rank, enum match_kind kind, uint32_t call,
                               struct moment post)
{
    if (!is_call(pairing->trace, call))
        return;
    struct match match = match_of(pairing->trace, kind, call);
    match.partner = post;
    replay_match(pairing->replay, rank, call, &match, false);
}

static void count_sync(struct replay *replay, uint32_t rank, uint32_t peer, tick last_operation)
{
    replay->counts[COUNT_SYNCS] += peer != rank;
    replay->counts[COUNT_UNNEEDED_SYNCS] += peer != rank && !last_operation;
}

static void judge_access(struct pairing *pairing, uint32_t rank, size_t first, size_t end)
{
    const struct message *starts = pairing->epochs->starts.at;
    struct moment latest = {0};
    for (size_t i = first; i < end; i++) {
        keep_latest(&latest, &pairing->posts.at[i]);
        if (starts[i].done)
            count_sync(pairing->replay, rank, starts[i].peer, pairing->epochs->last_operations.at[i]);
    }
    judge_against_post(pairing, rank, MATCH_ACCESS, starts[first].start, latest);
    judge_against_post(pairing, rank, MATCH_ACCESS, starts[first].done, latest);
}

static void judge_exposure(struct pairing *pairing, uint32_t rank, size_t first, size_t end)
{
    struct replay *replay = pairing->replay;
    const struct message *posts = pairing->epochs->posts.at;
    const uint32_t call = posts[first].done;
    if (!is_call(pairing->trace, call))
        return;
    struct match match = match_of(pairing->trace, MATCH_EXPOSURE, call);
    uint32_t completes = 0;
    for (size_t i = first; i < end; i++) {
        const struct visit *visit = &pairing->visits.at[i];
        if (!visit->matched)
            replay_missing_partner(replay, PROBLEM_UNMATCHED_EPOCHS, rank, posts[i].peer);
        else if (!visit->complete.segment)
            problem_add(&replay->problems, PROBLEM_LEFT_OUT, rank);
        if (!visit->complete.segment)
            continue;
        completes++;
        keep_latest(&match.partner, &visit->complete);
        match.last_operation = later(match.last_operation, visit->last_operation);
        count_sync(replay, rank, posts[i].peer, visit->last_operation);
    }
    if (!completes)
        return;
    TABLE_PUSH(
        &replay->links,
        await_link(call, link_key(LINK_EXPOSURE, location_of(pairing->trace, rank, call), call), completes));
    if (match.partner.time > match.leave)
        problem_add(&replay->problems, PROBLEM_CLOCK_VIOLATIONS, rank);
    const enum call_role role = activity_at(pairing->trace, call)->role;
    if (role == ROLE_WIN_WAIT || role == ROLE_WIN_TEST)
        replay_match(replay, rank, call, &match, true);
}

/* The entries of one epoch are adjacent, and share the call that opened it. */
static void judge_each_epoch(struct pairing *pairing, uint32_t rank, const struct message *entries,
                             size_t first, size_t stop,
                             void (*judge)(struct pairing *, uint32_t, size_t, size_t))
{
    for (size_t end = first; first < stop; first = end) {
        while (end < stop && entries[end].start == entries[first].start &&
               entries[end].done == entries[first].done)
            end++;
        if (entries[first].kind != MESSAGE_SKIPPED)
            judge(pairing, rank, first, end);
    }
}

void replay_active_epochs(struct replay *replay, const struct epochs *epochs)
{
    const struct trace *trace = replay->trace;
    struct pairing pairing = {
        .replay = replay, .trace = trace, .epochs = epochs, .channels.entries = epochs->posts.at};
    TABLE_ZEROS(&pairing.visits, epochs->posts.count);
    TABLE_ZEROS(&pairing.posts, epochs->starts.count);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        channels_add(&pairing.channels, rank, epochs_of(&pairing, rank)->posts,
                     epochs_of(&pairing, rank + 1)->posts);
    send_access_epochs(&pairing);

    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        const struct rank_epochs *own = epochs_of(&pairing, rank);
        judge_each_epoch(&pairing, rank, epochs->starts.at, own[0].starts, own[1].starts, judge_access);
        judge_each_epoch(&pairing, rank, epochs->posts.at, own[0].posts, own[1].posts, judge_exposure);
        for (size_t i = own[0].transfers; i < own[1].transfers; i++)
            judge_against_post(&pairing, rank, MATCH_TRANSFER, epochs->transfers.at[i].call,
                               pairing.posts.at[epochs->transfers.at[i].start]);
    }
    channels_free(&pairing.channels);
    TABLE_FREE(&pairing.visits);
    TABLE_FREE(&pairing.posts);
}
