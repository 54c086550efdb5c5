/* Judges each member of a collective, on a communicator or a window, by its instance's summary. */
#include "analyzer/replay/instances.h"
#include "analyzer/replay/scans.h"
#include "common/min_max.h"

struct judging {
    struct replay *replay;
    const struct trace *trace;
    struct instances instances;
    scan_members scans;
};

/* Links the members of a collective in which data or synchronization ties them together. */
static bool add_links(struct replay *replay, const struct collective *collective,
                      const struct summary *summary)
{
    struct link link = {.segment = collective->done,
                        .key = link_key(LINK_COLLECTIVE, collective->scope, collective->number)};
    if (collective->kind == MATCH_BROADCAST) {
        link.signals = collective->is_root && summary->receivers;
        link.awaits = link.many_await = !collective->is_root && collective->receives;
        link.count = summary->receivers;
    } else if (collective->kind == MATCH_REDUCE) {
        link.signals = !collective->is_root && collective->sends;
        link.awaits = link.many_signal = collective->is_root && summary->senders;
        link.count = summary->senders;
    } else if (collective->kind != MATCH_SCAN && collective->kind != MATCH_FINALIZE &&
               (must_synchronize(summary) || (!replay->order_only && synchronized(&summary->instance)))) {
        link.signals = link.awaits = link.many_signal = link.many_await = 1;
        link.count = summary->present;
        link.is_observed = !must_synchronize(summary);
    }
    const bool linked = link.signals || link.awaits;
    if (link.signals && collective->start != collective->done) {
        TABLE_PUSH(&replay->links, signal_link(collective->start, link.key));
        TABLE_LAST(&replay->links)->is_observed = link.is_observed;
        link.signals = 0;
    }
    if (link.signals || link.awaits)
        TABLE_PUSH(&replay->links, link);
    return linked;
}

/* Each side of an inter-communicator signals under a key of its own. A link has one count for both its
 * ends, so the first member of the smaller side makes up the difference. */
static void add_inter_links(struct replay *replay, const struct strand *strand,
                            const struct collective *collective, const struct summary *sides)
{
    const struct summary *own = &sides[strand->side];
    const struct summary *remote = &sides[!strand->side];
    const uint64_t keys[] = {
        link_key(LINK_COLLECTIVE, collective->scope, collective->number),
        link_key(LINK_COLLECTIVE, 1U << SCOPE_BITS | collective->scope, collective->number)};
    struct link link = {.segment = collective->done, .awaits = 1, .key = keys[!strand->side]};
    uint32_t signals = 0;
    uint32_t awaits = 0;
    if (collective->kind == MATCH_BROADCAST) {
        signals = collective->is_root;
        awaits = !collective->is_root && collective->receives && remote->instance.root.segment;
        link.many_await = 1;
        link.count = own->receivers;
    } else if (collective->kind == MATCH_REDUCE) {
        signals = !collective->is_root && collective->sends;
        awaits = collective->is_root && remote->senders;
        link.many_signal = 1;
        link.count = remote->senders;
    } else {
        const bool first =
            member_position(replay->trace->membership, strand->scope, strand->side, strand->rank) == 0;
        link.many_signal = link.many_await = 1;
        link.count = (uint32_t)max_u64(own->present, remote->present);
        const uint32_t copies = first ? 1 + link.count - own->present : 1;
        signals = must_synchronize(own) ? copies : 0;
        awaits = must_synchronize(remote) ? copies : 0;
    }
    while (signals--)
        TABLE_PUSH(&replay->links, signal_link(collective->start, keys[strand->side]));
    while (awaits--)
        TABLE_PUSH(&replay->links, link);
}

static bool violates_clock_condition(const struct collective *collective, const struct summary *summary,
                                     tick leave)
{
    const struct instance *instance = &summary->instance;
    if (collective->kind == MATCH_BROADCAST)
        return collective->receives && instance->root.time > leave;
    if (collective->kind == MATCH_REDUCE)
        return collective->is_root && instance->last_sender.time > leave;
    return must_synchronize(summary) && instance->last.time > leave;
}

/* A member of an inter-communicator waits for the remote group, except to make a communicator of both. */
static struct summary remote_view(const struct summary *sides, int side, const struct collective *collective)
{
    struct summary view = sides[!side];
    view.instance.first_out = sides[side].instance.first_out;
    if (collective->kind == MATCH_COMM_CREATE)
        keep_latest(&view.instance.last, &sides[side].instance.last);
    return view;
}

static void count_fence(struct judging *judging, const struct strand *strand, const struct collective *fence,
                        struct match *match)
{
    struct replay *replay = judging->replay;
    const size_t index = (size_t)(fence - judging->trace->traffic.collectives.at);
    const struct fence_load load =
        replay->fence_loads.count ? replay->fence_loads.at[index] : (struct fence_load){0};
    const uint32_t others = scope_size(&judging->trace->definitions, fence->scope) - 1;
    match->last_operation = load.last_operation;
    /* A pause may have hidden the operations of the epoch. */
    if (index > strand->first && fence[-1].kind == COLLECTIVE_SKIPPED)
        return;
    replay->counts[COUNT_SYNCS] += others;
    replay->counts[COUNT_UNNEEDED_SYNCS] += others - min_u64(load.origins, others);
}

static void add_scan(struct judging *judging, const struct strand *strand, const struct collective *scan)
{
    TABLE_PUSH(
        &judging->scans,
        (struct scan_member){
            .instance = id_pair(scan->scope, scan->number),
            .enter = enter_of(judging->trace, strand->rank, scan->sends ? scan->start : 0),
            .position = member_position(judging->replay->trace->membership, scan->scope, 0, strand->rank),
            .rank = strand->rank,
            .call = scan->done,
            .nonblocking = scan->start != scan->done});
}

/* What `tarry guidelines --from` needs: the time in the call once its partners had come. */
static void add_use(struct judging *judging, const struct strand *strand, const struct collective *collective,
                    const struct summary *summary, tick waited)
{
    const struct trace *trace = judging->trace;
    tick from = trace->times.at[collective->done] + waited;
    if (collective->kind == MATCH_SCAN)
        from = later(from, summary->instance.last.time);
    const tick ticks =
        selected_ticks(judging->replay->selection, strand->rank, time_in_run(&trace->survey, from),
                       time_in_run(&trace->survey, trace->times.at[collective->done + 1]));
    sums_add(&judging->replay->collective_use,
             use_row(trace->activity_of.at[collective->done], collective->bytes), summary->present - 1,
             whole_ticks(ticks), 1);
}

/* Most libraries make a persistent collective without the other members. */
static bool can_have_waited(const struct trace *trace, const struct collective *collective,
                            const struct match *match)
{
    if (collective->start != collective->done)
        return role_awaits_requests(activity_at(trace, collective->done)->role);
    return collective->kind != MATCH_COMM_CREATE ||
           activity_at(trace, collective->done)->role != ROLE_PREPARE ||
           match->instance->last.time < match->leave;
}

static void judge(struct judging *judging, const struct strand *strand, const struct scope_state *scope,
                  const struct collective *collective)
{
    struct replay *replay = judging->replay;
    const struct summary *summary = summary_of(&judging->instances, scope, collective->number);
    struct summary view;
    if (scope->sides == 2) {
        if (replay->order_only)
            add_inter_links(replay, strand, collective, summary);
        view = remote_view(summary, strand->side, collective);
        summary = &view;
    }
    const bool linked = scope->sides == 1 && add_links(replay, collective, summary);
    const bool blocking = collective->start == collective->done;
    struct match match =
        match_of(judging->trace, blocking ? collective->kind : MATCH_NONBLOCKING, collective->done);
    match.started_as = collective->kind;
    match.instance = &summary->instance;
    match.is_root = collective->is_root;
    match.receives = collective->receives;
    if (violates_clock_condition(collective, summary, match.leave))
        problem_add(&replay->problems, PROBLEM_CLOCK_VIOLATIONS, strand->rank);
    if (collective->kind == MATCH_FENCE)
        count_fence(judging, strand, collective, &match);

    tick waited = 0;
    if (collective->kind == MATCH_SCAN && scope->sides == 1)
        add_scan(judging, strand, collective);
    else if (can_have_waited(judging->trace, collective, &match))
        waited = replay_match(replay, strand->rank, collective->done, &match, linked);
    if (blocking && collective->kind <= MATCH_SCAN && scope->sides == 1)
        add_use(judging, strand, collective, summary, waited);
}

static void count_broken(struct judging *judging, const struct strand *strand,
                         const struct scope_state *scope, const struct collective *collective)
{
    const bool mixed = collective->number >= scope->broken_from ||
                       summary_of(&judging->instances, scope, collective->number)->signature == MIXED;
    const bool at_edge = !mixed && scope->member_states & (RANK_WAS_PAUSED | RANK_ENDS_PAUSED) &&
                         !(scope->member_states & RANK_DAMAGED);
    problem_add(&judging->replay->problems, at_edge ? PROBLEM_LEFT_OUT : PROBLEM_UNMATCHED_COLLECTIVES,
                strand->rank);
}

static void judge_strand(struct judging *judging, struct strand *strand)
{
    const struct trace *trace = judging->replay->trace;
    const struct scope_state *scope = state_of(&judging->instances, strand->scope);
    const bool counts_instances = member_position(trace->membership, strand->scope, 0, strand->rank) == 0;
    for (; strand->next < strand->end; strand->next++) {
        const struct collective *collective = &trace->traffic.collectives.at[strand->next];
        if (collective->number >= judging->instances.end)
            break;
        if (collective->kind == COLLECTIVE_SKIPPED || collective->kind == COLLECTIVE_PLAIN)
            continue;
        if (!takes_part(trace, collective) ||
            !instance_is_whole(&judging->instances, scope, collective->number)) {
            count_broken(judging, strand, scope, collective);
            continue;
        }
        judge(judging, strand, scope, collective);
        judging->replay->counts[COUNT_COLLECTIVES] += counts_instances && collective->kind <= MATCH_SCAN;
    }
}

void replay_collectives(struct replay *replay)
{
    struct judging judging = {.replay = replay, .trace = replay->trace};
    replay->counts[COUNT_COLLECTIVES] += replay->trace->traffic.neighbor_collectives;
    instances_start(&judging.instances, replay);
    while (instances_next_round(&judging.instances))
        TABLE_EACH (strand, &judging.instances.strands)
            judge_strand(&judging, strand);
    instances_free(&judging.instances);
    replay_scans(replay, &judging.scans);
}
