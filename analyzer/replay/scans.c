#include "analyzer/replay/scans.h"

#include "analyzer/replay/instances.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"

static void collect_member(void *collected, const void *record, void *answer)
{
    (void)answer;
    TABLE_PUSH((scan_members *)collected, *(const struct scan_member *)record);
}

static void judge_member(void *context, const void *record, void *answer)
{
    (void)answer;
    struct replay *replay = context;
    const struct scan_member *member = record;
    struct match match =
        match_of(replay->trace, member->nonblocking ? MATCH_NONBLOCKING : MATCH_SCAN, member->call);
    match.started_as = MATCH_SCAN;
    match.partner = member->enter;
    if (!member->nonblocking || role_awaits_requests(activity_at(replay->trace, member->call)->role))
        replay_match(replay, member->rank, member->call, &match, false);
}

static uint64_t position_of(const void *member, const void *context)
{
    (void)context;
    return ((const struct scan_member *)member)->position;
}

void replay_scans(struct replay *replay, scan_members *members)
{
    scan_members collected = {0};
    struct exchange exchange = {
        .record_size = sizeof(struct scan_member), .receive = collect_member, .context = &collected};
    exchange_open(&exchange);
    TABLE_EACH (member, members)
        exchange_send(
            &exchange,
            home_of_instance(replay->trace, (uint32_t)(member->instance >> 32), (uint32_t)member->instance),
            member, sizeof *member);
    exchange_close(&exchange);
    TABLE_FREE(members);
    SORT(collected.at, collected.count, position_of, NULL);
    SORT(collected.at, collected.count, leading_u64, NULL);

    exchange = (struct exchange){
        .record_size = sizeof(struct scan_member), .receive = judge_member, .context = replay};
    exchange_open(&exchange);
    struct moment latest = {0};
    TABLE_EACH (member, &collected) {
        struct scan_member reply = *member;
        if (member->position == 0)
            latest = (struct moment){0};
        reply.enter = latest;
        keep_latest(&latest, &member->enter);
        exchange_send(&exchange, replay->trace->owner_of_rank.at[member->rank], &reply, sizeof reply);
    }
    exchange_close(&exchange);
    TABLE_FREE(&collected);
}
