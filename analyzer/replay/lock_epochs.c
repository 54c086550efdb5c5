/* Passive target: releases travel to the target's owner, which then answers for each call of an epoch which
 * rival released the lock during it.
 *
 * The lock passes somewhere within the unlock. A call that ends before that unlock does waits until its
 * Enter, so no wait depends on a moment after its own call. */
#include "analyzer/replay/epochs.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"

/* A lock's releases are kept in four lists, so that a search never steps over ones that do not count. */
enum { OF_EXCLUSIVE = 1, AT_ENTER = 2, LIST_BITS = 2 };

struct release {
    struct moment moment;
    uint64_t list;
    tick requested;        /* the Enter of its lock call */
    uint32_t reading_lock; /* that call's activity, if the epoch only read; else ID_NONE */
};

struct question {
    tick enter, leave;
    /* The Enter of an unlock counts if its lock was requested before this. That of a later rival may be where
     * it begins to wait for this epoch. */
    tick requested_before;
    uint32_t scope, target, origin;
    uint32_t call;
    bool exclusive, only_reads;
};

struct verdict {
    struct moment release;
    uint32_t reading_lock;
};

struct span_of_releases {
    size_t first, count;
};

struct contention {
    struct replay *replay;
    const struct trace *trace;
    TABLE(struct release) releases;
    TABLE(struct span_of_releases) lists;
    struct id_map list_ids;
};

static uint64_t list_key(uint32_t scope, uint32_t target, unsigned list)
{
    return id_pair(scope, target) << LIST_BITS | list;
}

static void take_release(void *contention, const void *record, void *answer)
{
    (void)answer;
    TABLE_PUSH(&((struct contention *)contention)->releases, *(const struct release *)record);
}

static uint64_t list_of(const void *release, const void *context)
{
    (void)context;
    return ((const struct release *)release)->list;
}

/* An epoch without operations may guard stores into the rank's own window. */
static bool only_reads(const struct lock_epoch *epoch)
{
    return epoch->operations && !(epoch->operations & ~READING_OPERATIONS);
}

static void collect_releases(struct contention *contention, const struct epochs *epochs)
{
    const struct trace *trace = contention->trace;
    struct exchange exchange = {
        .record_size = sizeof(struct release), .receive = take_release, .context = contention};
    exchange_open(&exchange);
    for (unsigned at = 0; at <= AT_ENTER; at += AT_ENTER)
        TABLE_EACH (epoch, &epochs->locks) {
            const struct release release = {(at ? enter_of : leave_of)(trace, epoch->origin, epoch->unlock),
                                            list_key(epoch->scope, epoch->target, at | epoch->exclusive),
                                            trace->times.at[epoch->lock],
                                            only_reads(epoch) ? trace->activity_of.at[epoch->lock] : ID_NONE};
            if (release.moment.segment)
                exchange_send(&exchange, trace->owner_of_rank.at[epoch->target], &release, sizeof release);
        }
    exchange_close(&exchange);

    struct release *releases = contention->releases.at;
    SORT(releases, contention->releases.count, list_of, NULL);
    for (size_t first = 0, end = 0; first < contention->releases.count; first = end) {
        while (end < contention->releases.count && releases[end].list == releases[first].list)
            end++;
        SORT(releases + first, end - first, leading_u64, NULL);
        require_memory(
            id_map_put(&contention->list_ids, releases[first].list, (uint32_t)contention->lists.count));
        TABLE_PUSH(&contention->lists, (struct span_of_releases){first, end - first});
    }
}

static void find_rival(const struct contention *contention, const struct question *question, unsigned list,
                       struct verdict *verdict)
{
    struct moment *latest = &verdict->release;
    const uint32_t id = id_map_get(&contention->list_ids, list_key(question->scope, question->target, list));
    if (id == ID_NONE)
        return;
    const struct release *releases = &contention->releases.at[contention->lists.at[id].first];
    size_t before =
        COUNT_UP_TO(releases, contention->lists.at[id].count, question->leave - 1, leading_u64, NULL);
    for (; before && releases[before - 1].moment.time > question->enter &&
           releases[before - 1].moment.time >= latest->time;
         before--)
        if (rank_of(contention->trace, releases[before - 1].moment.location) != question->origin &&
            (!(list & AT_ENTER) || releases[before - 1].requested < question->requested_before) &&
            keep_latest(latest, &releases[before - 1].moment))
            verdict->reading_lock = list & OF_EXCLUSIVE ? releases[before - 1].reading_lock : ID_NONE;
}

static void answer_question(void *context, const void *record, void *answer)
{
    const struct contention *contention = context;
    const struct question *question = record;
    struct verdict verdict = {0};
    for (unsigned list = 0; list < 1 << LIST_BITS; list++)
        if (question->exclusive || list & OF_EXCLUSIVE)
            find_rival(contention, question, list, &verdict);
    memcpy(answer, &verdict, sizeof verdict);
}

static void take_verdict_answer(void *context, const void *record, const void *answer)
{
    const struct contention *contention = context;
    const struct question *question = record;
    const struct verdict *verdict = answer;
    struct match match = match_of(contention->trace, MATCH_LOCK_EPOCH, question->call);
    match.partner = verdict->release;
    struct replay *replay = contention->replay;
    const tick waited = replay_match(replay, question->origin, question->call, &match, false);
    if (!waited || !question->only_reads || verdict->reading_lock == ID_NONE)
        return;
    TABLE_LAST(&replay->waits)->flaw = FLAW_EXCLUSIVE_READ;
    sums_add(&replay->reading_locks, 0, verdict->reading_lock,
             whole_ticks(selected_ticks(replay->selection, question->origin,
                                        time_in_run(&replay->trace->survey, match.enter),
                                        time_in_run(&replay->trace->survey, match.enter + waited))),
             1);
}

void replay_lock_epochs(struct replay *replay, const struct epochs *epochs)
{
    const struct trace *trace = replay->trace;
    bool any_exclusive = false;
    TABLE_EACH (epoch, &epochs->locks)
        any_exclusive |= epoch->exclusive;
    if (!all_reduce_one(REDUCE_OR, any_exclusive))
        return;
    struct contention contention = {.replay = replay, .trace = trace};
    collect_releases(&contention, epochs);

    struct exchange exchange = {.record_size = sizeof(struct question),
                                .answer_size = sizeof(struct verdict),
                                .receive = answer_question,
                                .take_answer = take_verdict_answer,
                                .context = &contention};
    exchange_open(&exchange);
    TABLE_EACH (call, &epochs->lock_calls) {
        const struct lock_epoch *epoch = &epochs->locks.at[call->epoch];
        if (!is_call(trace, call->call) || trace->times.at[call->call] == trace->times.at[call->call + 1])
            continue;
        const struct question question = {trace->times.at[call->call],
                                          trace->times.at[call->call + 1],
                                          call->call == epoch->lock ? UINT64_MAX
                                                                    : trace->times.at[epoch->lock],
                                          epoch->scope,
                                          epoch->target,
                                          epoch->origin,
                                          call->call,
                                          epoch->exclusive,
                                          only_reads(epoch)};
        exchange_send(&exchange, trace->owner_of_rank.at[epoch->target], &question, sizeof question);
    }
    exchange_close(&exchange);
    TABLE_FREE(&contention.releases);
    TABLE_FREE(&contention.lists);
    id_map_free(&contention.list_ids);
}
