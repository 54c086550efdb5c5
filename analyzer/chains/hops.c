#include "analyzer/chains/hops.h"

#include "analyzer/chains/gather.h"
#include "analyzer/chains/last_meeting.h"
#include "analyzer/graph/counterparts.h"
#include "analyzer/graph/device_time.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"
#include "patterns/pattern.h"

#define FAINTEST_WEIGHT 0.05 /* below it, a chain goes on only where most of the delay was passed on */
enum { FEWEST_SEGMENTS = 256, REASON_BITS = 3, NODE_BITS = 32 };

struct spent {
    uint64_t key; /* activity, node, reason */
    struct part part;
    struct vote line;
};

typedef TABLE(struct spent) spent_table;

/* Travels to the late thread's owner. */
struct waiter_side {
    uint32_t size, count;
    struct hop hop;
    struct spent spent[];
};

struct follower {
    const struct graph *graph;
    struct chain_limits limits;
    hop_table *pending, *hops;
    hop_table asked; /* those whose late thread another process owns, once their `since` is known */
    spent_table waiter, late;
    struct counterparts lone;
    TABLE(uint64_t) message;
};

struct hop first_hop(const struct graph *graph, uint32_t chain, uint32_t location, size_t index)
{
    const struct wait *wait = &graph->waits.at[index];
    return (struct hop){.chain = chain,
                        .location = location,
                        .index = (uint32_t)index,
                        .wait = *wait,
                        .activity = graph->trace->activity_of.at[wait->segment],
                        .next = ID_NONE,
                        .weight = 1};
}

struct adding {
    const struct trace *trace;
    struct id_map places;
    spent_table *spent;
};

static uint64_t first_key_of(uint32_t activity)
{
    return (uint64_t)activity << NODE_BITS << REASON_BITS;
}

static void add_piece(struct adding *adding, const struct piece *piece)
{
    const uint32_t node = node_of_context(&adding->trace->functions, piece->context);
    const uint64_t key = first_key_of(piece->activity) | (uint64_t)node << REASON_BITS | piece->reason;
    const uint32_t place = index_for(&adding->places, key);
    if (place == adding->spent->count)
        TABLE_PUSH(adding->spent,
                   (struct spent){key, {piece->activity, .reason = piece->reason}, {piece->context, 0}});
    struct spent *sum = &adding->spent->at[place];
    sum->part.ticks += piece->end - piece->begin;
    sum->part.samples += piece->reason != NOT_SAMPLED;
    cast_vote(&sum->line, piece->context, (float)(piece->end - piece->begin));
}

static void add_device_time(void *adding, uint32_t activity, tick ticks)
{
    add_piece(adding,
              &(struct piece){.end = ticks, .activity = activity, .context = ID_NONE, .reason = NOT_SAMPLED});
}

/* Leaves the waiting out, except for a device. Returns the number of pieces. */
static uint32_t add_up(const struct graph *graph, uint32_t location, tick from, tick to, spent_table *spent)
{
    struct adding adding = {graph->trace, .spent = spent};
    struct piece_reader reader = read_pieces(graph, location, from, to);
    uint32_t pieces = 0;
    spent->count = 0;
    for (struct piece piece; next_piece(&reader, &piece); pieces++) {
        const bool waits = piece.kind == PIECE_WAIT || piece.pattern == PATTERN_DEVICE_IDLE;
        if (waits && awaits_stream(graph->trace, &graph->waits.at[reader.wait]))
            divide_device_wait(graph, &graph->waits.at[reader.wait], piece.begin, piece.end, add_device_time,
                               &adding);
        else if (!waits)
            add_piece(&adding, &piece);
    }
    id_map_free(&adding.places);
    SORT(spent->at, spent->count, leading_u64, NULL);
    return pieces;
}

static void rank_part(struct hop *hop, struct part part)
{
    for (size_t place = HOP_PARTS; place && part.ticks > hop->parts[place - 1].ticks; place--) {
        if (place < HOP_PARTS)
            hop->parts[place] = hop->parts[place - 1];
        hop->parts[place - 1] = part;
    }
}

static tick ticks_in_activity(const spent_table *spent, uint32_t activity)
{
    tick ticks = 0;
    for (size_t i = COUNT_BELOW(spent->at, spent->count, first_key_of(activity), leading_u64, NULL);
         i < spent->count && spent->at[i].part.activity == activity; i++)
        ticks += spent->at[i].part.ticks;
    return ticks;
}

static void list_lone(const struct trace *trace, const spent_table *own, const spent_table *other,
                      lone_table *lone)
{
    lone->count = 0;
    TABLE_EACH (spent, own) {
        const uint32_t activity = spent->part.activity;
        if ((spent == own->at || spent[-1].part.activity != activity) &&
            can_have_counterpart(trace, activity) && ticks_in_activity(own, activity) &&
            !ticks_in_activity(other, activity))
            add_lone_activity(lone, activity, ticks_in_activity(own, activity));
    }
}

/* Gives the waiting thread's time in each counterpart to the late one's activity. */
static void book_counterparts(struct follower *follower)
{
    const struct trace *trace = follower->graph->trace;
    list_lone(trace, &follower->late, &follower->waiter, &follower->lone.late);
    list_lone(trace, &follower->waiter, &follower->late, &follower->lone.waiter);
    find_counterparts(&follower->lone, trace);
    TABLE_EACH (spent, &follower->waiter) {
        spent->key -= first_key_of(spent->part.activity);
        spent->part.activity = counterpart_of(&follower->lone.waiter, spent->part.activity);
        spent->key += first_key_of(spent->part.activity);
    }
    SORT(follower->waiter.at, follower->waiter.count, leading_u64, NULL);
}

/* The activity's excess is exact. Its parts share it by how far each exceeds the waiting thread's. */
static void compare_activity(struct hop *hop, struct spent *first, const struct spent *end,
                             const spent_table *waiter)
{
    const tick waiter_ticks = ticks_in_activity(waiter, first->part.activity);
    tick late_ticks = 0, surplus = 0;
    for (struct spent *late = first; late < end; late++) {
        const size_t same = COUNT_BELOW(waiter->at, waiter->count, late->key, leading_u64, NULL);
        late_ticks += late->part.ticks;
        if (same < waiter->count && waiter->at[same].key == late->key)
            late->part.ticks -= min_u64(late->part.ticks, waiter->at[same].part.ticks);
        surplus += late->part.ticks;
    }
    if (late_ticks <= waiter_ticks)
        return;
    hop->excess += late_ticks - waiter_ticks;
    for (const struct spent *late = first; late < end; late++) {
        struct part part = late->part;
        part.context = late->line.value;
        part.ticks = (tick)((double)(late_ticks - waiter_ticks) * ((double)part.ticks / (double)surplus));
        rank_part(hop, part);
    }
}

static void find_late_waits(const struct graph *graph, struct hop *hop)
{
    const uint32_t late = hop->wait.late_location;
    tick longest = 0;
    for (size_t i = first_wait_after(graph, late, hop->since);
         i < span_of(graph, late)->end_wait && graph->waits.at[i].segment < hop->wait.late_segment; i++) {
        if (awaits_stream(graph->trace, &graph->waits.at[i]))
            continue;
        const tick ticks = overlap(graph->waits.at[i].from, graph->waits.at[i].to, hop->since, hop->until);
        hop->waited += ticks;
        hop->next = ticks > longest ? (uint32_t)i : hop->next;
        longest = max_u64(longest, ticks);
    }
}

/* Returns the number of pieces that it read. */
static uint32_t compare(struct follower *follower, struct hop *hop)
{
    const struct graph *graph = follower->graph;
    /* Inside MPI, a target holds no transfer up. */
    const bool is_progress = hop->wait.pattern == PATTERN_WAIT_FOR_PROGRESS;
    spent_table *late = &follower->late;
    const uint32_t pieces = add_up(graph, hop->wait.late_location, hop->since, hop->until, late);
    book_counterparts(follower);
    for (size_t first = 0, end = 0; first < late->count; first = end) {
        const uint32_t activity = late->at[first].part.activity;
        while (end < late->count && late->at[end].part.activity == activity)
            end++;
        if (!is_progress || graph->trace->activities.all.at[activity].kind != ACTIVITY_CALL)
            compare_activity(hop, late->at + first, late->at + end, &follower->waiter);
    }
    if (!is_progress)
        find_late_waits(graph, hop);
    return pieces;
}

/* `follower->waiter` has what the waiting thread did. */
static void finish_hop(struct follower *follower, struct hop hop)
{
    const struct trace *trace = follower->graph->trace;
    const uint32_t late = hop.wait.late_location, segment = hop.wait.late_segment;
    /* What was awaited may be the end of a call. */
    const bool is_end = segment == timeline_of(trace, late)->last || is_stream(trace, late) ||
                        (activity_at(trace, segment)->role == ROLE_USER && is_call(trace, segment - 1));
    hop.late_activity = trace->activity_of.at[segment - is_end];
    hop.until = trace->times.at[segment];
    uint32_t pieces = 0;
    if (patterns[hop.wait.pattern]->caused_by_awaited_call) {
        hop.since = hop.until;
        hop.excess = hop.wait.to - hop.wait.from;
        hop.until = hop.wait.to;
        hop.parts[0] = (struct part){trace->activity_of.at[segment], ID_NONE, NOT_SAMPLED, 0, hop.excess};
    } else {
        pieces = compare(follower, &hop);
    }
    TABLE_PUSH(follower->hops, hop);
    const double weight = hop.weight * share_of_hop(&hop, (double)hop.waited);
    if (hop.next == ID_NONE || hop.number + 1 == follower->limits.hops ||
        (weight < FAINTEST_WEIGHT && !passes_on(&hop)))
        return;
    struct hop next = first_hop(follower->graph, hop.chain, late, hop.next);
    next.number = hop.number + 1;
    next.weight = weight;
    next.segments = (uint32_t)max_u64(hop.segments - min_u64(hop.segments, pieces), FEWEST_SEGMENTS);
    TABLE_PUSH(follower->pending, next);
}

static void answer_since(void *context, const void *record, void *answer)
{
    const struct hop *hop = record;
    *(tick *)answer = last_meeting(((struct follower *)context)->graph, hop->location, &hop->wait,
                                   hop->segments, hop->since);
}

static void take_since(void *context, const void *record, const void *answer)
{
    struct follower *follower = context;
    TABLE_PUSH(&follower->asked, *(const struct hop *)record);
    TABLE_LAST(&follower->asked)->since = *(const tick *)answer;
}

/* A chain goes on at once while it stays in this process, so rounds are only needed where it leaves. */
static void start_hops(struct follower *follower)
{
    const struct graph *graph = follower->graph;
    struct exchange exchange = {.record_size = sizeof(struct hop),
                                .answer_size = sizeof(tick),
                                .receive = answer_since,
                                .take_answer = take_since,
                                .context = follower};
    exchange_open(&exchange);
    while (follower->pending->count) {
        struct hop hop = follower->pending->at[--follower->pending->count];
        const int owner = owner_of_location(graph->trace, hop.wait.late_location);
        hop.since = last_meeting_of_waiter(graph, hop.location, &graph->waits.at[hop.index], hop.segments);
        if (owner != process_index()) {
            exchange_send(&exchange, owner, &hop, sizeof hop);
            continue;
        }
        answer_since(follower, &hop, &hop.since);
        add_up(graph, hop.location, hop.since, hop.wait.from, &follower->waiter);
        finish_hop(follower, hop);
    }
    exchange_close(&exchange);
}

static void take_waiter_side(void *context, const void *record, void *answer)
{
    (void)answer;
    const struct waiter_side *side = record;
    struct follower *follower = context;
    follower->waiter.count = 0;
    for (size_t i = 0; i < side->count; i++)
        TABLE_PUSH(&follower->waiter, side->spent[i]);
    finish_hop(follower, side->hop);
}

static void send_waiter_sides(struct follower *follower)
{
    struct exchange exchange = {.receive = take_waiter_side, .context = follower};
    exchange_open(&exchange);
    TABLE_EACH (hop, &follower->asked) {
        const spent_table *spent = &follower->waiter;
        add_up(follower->graph, hop->location, hop->since, hop->wait.from, &follower->waiter);
        const size_t size = sizeof(struct waiter_side) + spent->count * sizeof(struct spent);
        TABLE_RESERVE(&follower->message, size / sizeof(uint64_t));
        struct waiter_side *side = (struct waiter_side *)follower->message.at;
        *side = (struct waiter_side){(uint32_t)size, (uint32_t)spent->count, *hop};
        for (size_t i = 0; i < spent->count; i++)
            side->spent[i] = spent->at[i];
        exchange_send(&exchange, owner_of_location(follower->graph->trace, hop->wait.late_location), side,
                      size);
    }
    exchange_close(&exchange);
    follower->asked.count = 0;
}

void follow_chains(const struct graph *graph, hop_table *starts, struct chain_limits limits, hop_table *hops)
{
    struct follower follower = {.graph = graph, .limits = limits, .pending = starts, .hops = hops};
    TABLE_EACH (start, starts)
        start->segments = limits.segments;
    while (all_reduce_one(REDUCE_OR, starts->count != 0)) {
        start_hops(&follower);
        send_waiter_sides(&follower);
    }
    TABLE_FREE(starts);
    TABLE_FREE(&follower.asked);
    TABLE_FREE(&follower.waiter);
    TABLE_FREE(&follower.late);
    counterparts_free(&follower.lone);
    TABLE_FREE(&follower.message);
}

static uint64_t hop_order(const void *hop, const void *context)
{
    (void)context;
    return id_pair(((const struct hop *)hop)->chain, ((const struct hop *)hop)->number);
}

void gather_hops(hop_table *hops)
{
    TABLE_GATHER(hops);
    SORT(hops->at, hops->count, hop_order, NULL);
}

uint32_t samples_of(const struct hop *hop, uint32_t activity)
{
    uint32_t samples = 0;
    for (size_t i = 0; i < HOP_PARTS; i++)
        samples += hop->parts[i].activity == activity ? hop->parts[i].samples : 0;
    return samples;
}

struct part main_part(const struct hop *hop)
{
    struct part largest = {.context = ID_NONE, .reason = NOT_SAMPLED};
    tick most = 0;
    for (const struct part *part = hop->parts; part < hop->parts + HOP_PARTS; part++) {
        tick ticks = 0;
        for (size_t i = 0; i < HOP_PARTS; i++)
            ticks += hop->parts[i].activity == part->activity ? hop->parts[i].ticks : 0;
        if (ticks > most)
            largest = part->samples && samples_of(hop, part->activity) >= FEWEST_SAMPLES
                          ? *part
                          : (struct part){part->activity, ID_NONE, NOT_SAMPLED, 0, ticks};
        most = max_u64(most, ticks);
    }
    return largest;
}
