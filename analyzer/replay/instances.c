#include "analyzer/replay/instances.h"

#include "analyzer/support/exchange.h"
#include "common/min_max.h"

#include <otf2/OTF2_Events.h>

enum { INSTANCES_PER_HOME = 16 };
enum { OPERATION_SHIFT = 24, IS_FILE = 1 << 29, NEEDS_ALL = 1 << 30 };

struct summary_address {
    uint32_t scope, number, side;
};

struct contribution {
    struct summary_address address;
    struct summary summary;
};

int home_of_instance(const struct trace *trace, uint32_t scope, uint32_t number)
{
    const struct group *group = scope_group(&trace->definitions, scope, 0);
    if (!group->size)
        return 0;
    const size_t member = group->first + hash_mix(id_pair(scope, number / INSTANCES_PER_HOME)) % group->size;
    return trace->owner_of_rank.at[trace->definitions.members.at[member]];
}

static void add_strand(struct instances *instances, struct strand strand)
{
    const struct trace *trace = instances->replay->trace;
    const struct definitions *definitions = &trace->definitions;
    strand.side = member_side(trace->membership, strand.scope, strand.rank);
    if (strand.side < 0) {
        problem_add(&instances->replay->problems, PROBLEM_BAD_REFERENCES, strand.rank);
        return;
    }
    if (scope_size(definitions, strand.scope) == 1) {
        for (size_t i = strand.first; i < strand.end; i++)
            instances->replay->counts[COUNT_COLLECTIVES] +=
                trace->traffic.collectives.at[i].kind <= MATCH_SCAN;
        return;
    }
    TABLE_PUSH(&instances->strands, strand);
    if (instances->state_of_scope.at[strand.scope])
        return;
    struct scope_state scope = {.id = strand.scope,
                                .sides = 1 + scope_is_inter(definitions, strand.scope),
                                .broken_from = UINT32_MAX};
    for (uint32_t side = 0; side < scope.sides; side++) {
        const struct group *group = scope_group(definitions, scope.id, (int)side);
        for (uint32_t i = 0; i < group->size; i++)
            scope.member_states |= trace->rank_states.at[definitions->members.at[group->first + i]];
    }
    TABLE_PUSH(&instances->scopes, scope);
    instances->state_of_scope.at[scope.id] = (uint32_t)instances->scopes.count;
}

static void agree_on_lengths(struct instances *instances)
{
    const struct trace *trace = instances->replay->trace;
    /* For each scope the longest strand and, inverted, the shortest of a rank that was recorded to its end.
     */
    TABLE(uint64_t) lengths = {0};
    TABLE_ZEROS(&lengths, 2 * trace->definitions.scopes.count);
    TABLE_EACH (strand, &instances->strands) {
        const uint64_t length = trace->traffic.collectives.at[strand->end - 1].number + 1;
        uint64_t *pair = &lengths.at[2 * (size_t)strand->scope];
        pair[0] = max_u64(pair[0], length);
        if (!(trace->rank_states.at[strand->rank] & (RANK_ENDS_PAUSED | RANK_UNFINISHED)))
            pair[1] = max_u64(pair[1], ~length);
    }
    all_reduce(REDUCE_MAX, lengths.at, lengths.count);
    TABLE_EACH (scope, &instances->scopes) {
        scope->length = (uint32_t)lengths.at[2 * (size_t)scope->id];
        scope->uneven = ~lengths.at[2 * (size_t)scope->id + 1] < scope->length;
    }
    TABLE_FREE(&lengths);
}

void instances_start(struct instances *instances, struct replay *replay)
{
    const struct trace *trace = replay->trace;
    const struct collective *collectives = trace->traffic.collectives.at;
    *instances = (struct instances){.replay = replay};
    TABLE_ZEROS(&instances->state_of_scope, trace->definitions.scopes.count);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        const size_t rank_end = traffic_of(trace, rank + 1)->collectives;
        for (size_t first = traffic_of(trace, rank)->collectives, end = first; first < rank_end;
             first = end) {
            while (end < rank_end && collectives[end].scope == collectives[first].scope)
                end++;
            add_strand(instances, (struct strand){collectives[first].scope, rank, first, first, end, 0});
        }
    }
    agree_on_lengths(instances);
}

void instances_free(struct instances *instances)
{
    TABLE_FREE(&instances->strands);
    TABLE_FREE(&instances->scopes);
    TABLE_FREE(&instances->state_of_scope);
    TABLE_FREE(&instances->summaries);
}

static uint32_t signature_of(const struct collective *collective)
{
    const unsigned operation = collective->operation;
    const bool regular =
        operation == OTF2_COLLECTIVE_OP_ALLREDUCE || operation == OTF2_COLLECTIVE_OP_ALLGATHER ||
        operation == OTF2_COLLECTIVE_OP_ALLTOALL || operation == OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK;
    return collective->root | operation << OPERATION_SHIFT | (collective->kind == MATCH_FILE ? IS_FILE : 0) |
           (regular || collective->kind == MATCH_BARRIER ? NEEDS_ALL : 0);
}

bool must_synchronize(const struct summary *summary)
{
    return summary->signature == NEEDS_ALL /* a barrier */ ||
           (summary->signature & NEEDS_ALL && summary->receivers == summary->present);
}

static void merge_summaries(struct summary *into, const struct summary *other)
{
    if (!into->present) {
        *into = *other;
        return;
    }
    if (!other->present)
        return;
    keep_latest(&into->instance.last, &other->instance.last);
    keep_latest(&into->instance.last_sender, &other->instance.last_sender);
    keep_latest(&into->instance.root, &other->instance.root);
    into->instance.first_out = earlier(into->instance.first_out, other->instance.first_out);
    into->present += other->present;
    into->senders += other->senders;
    into->receivers += other->receivers;
    into->signature = into->signature == other->signature ? into->signature : MIXED;
}

static void summarize_strand(struct instances *instances, const struct strand *strand)
{
    const struct trace *trace = instances->replay->trace;
    const struct scope_state *scope = state_of(instances, strand->scope);
    const struct moment none = {0};
    for (size_t i = strand->next; i < strand->end && trace->traffic.collectives.at[i].number < instances->end;
         i++) {
        const struct collective *collective = &trace->traffic.collectives.at[i];
        if (!takes_part(trace, collective))
            continue;
        const struct moment enter = enter_of(trace, strand->rank, collective->start);
        const struct summary own = {.instance = {.last = enter,
                                                 .last_sender = collective->sends ? enter : none,
                                                 .root = collective->is_root ? enter : none,
                                                 .first_out = trace->times.at[collective->done + 1]},
                                    .present = 1,
                                    .senders = collective->sends && !collective->is_root,
                                    .receivers = collective->receives && !collective->is_root,
                                    .signature = signature_of(collective)};
        merge_summaries(summary_of(instances, scope, collective->number) + strand->side, &own);
    }
}

/* NULL on a home whose own member recorded nothing on the scope. */
static struct summary *summary_at(const struct instances *instances, const struct summary_address *address)
{
    if (!instances->state_of_scope.at[address->scope])
        return NULL;
    return summary_of(instances, state_of(instances, address->scope), address->number) + address->side;
}

static void take_contribution(void *instances, const void *record, void *answer)
{
    (void)answer;
    const struct contribution *contribution = record;
    struct summary *summary = summary_at(instances, &contribution->address);
    if (summary)
        merge_summaries(summary, &contribution->summary);
}

static void answer_summary(void *instances, const void *address, void *answer)
{
    const struct summary *summary = summary_at(instances, address);
    *(struct summary *)answer = summary ? *summary : (struct summary){0};
}

static void take_summary_answer(void *instances, const void *address, const void *answer)
{
    *summary_at(instances, address) = *(const struct summary *)answer;
}

static uint32_t round_end(const struct instances *instances, const struct scope_state *scope)
{
    return (uint32_t)min_u64(instances->end, scope->length);
}

/* Sends each summary to its home, or with an exchange that expects answers, only its address. */
static void visit_homes(struct instances *instances, struct exchange exchange)
{
    exchange_open(&exchange);
    TABLE_EACH (scope, &instances->scopes) {
        int home = 0;
        for (uint32_t number = instances->begin; number < round_end(instances, scope); number++) {
            if (number == instances->begin || number % INSTANCES_PER_HOME == 0)
                home = home_of_instance(instances->replay->trace, scope->id, number);
            for (uint32_t side = 0; home != exchange.me && side < scope->sides; side++) {
                const struct contribution contribution = {{scope->id, number, side},
                                                          summary_of(instances, scope, number)[side]};
                exchange_send(&exchange, home, &contribution, exchange.record_size);
            }
        }
    }
    exchange_close(&exchange);
}

bool instance_is_whole(const struct instances *instances, const struct scope_state *scope, uint32_t number)
{
    const struct summary *sides = summary_of(instances, scope, number);
    const struct summary *other = &sides[scope->sides - 1];
    return number < scope->broken_from && sides->signature != MIXED && sides->signature == other->signature &&
           sides->present + (scope->sides == 2 ? other->present : 0) ==
               scope_size(&instances->replay->trace->definitions, scope->id);
}

/* Where members started different numbers of collectives, one may have lost a record anywhere. The first
 * instance that cannot be one collective shows the place, and all later ones are shifted. */
static void find_break(struct instances *instances, struct scope_state *scope)
{
    for (uint32_t number = instances->begin;
         number < min_u64(round_end(instances, scope), scope->broken_from); number++) {
        const struct summary *summary = summary_of(instances, scope, number);
        const struct instance *instance = &summary->instance;
        if (summary->signature == MIXED ||
            (scope->sides == 1 && must_synchronize(summary) && instance->last.time > instance->first_out))
            scope->broken_from = number;
    }
}

/* Drops what is finished, and agrees on the next range of numbers. */
static bool plan_round(struct instances *instances)
{
    const struct trace *trace = instances->replay->trace;
    uint64_t begin = UINT64_MAX;
    size_t kept = 0;
    TABLE_EACH (strand, &instances->strands)
        if (strand->next < strand->end) {
            begin = min_u64(begin, trace->traffic.collectives.at[strand->next].number);
            instances->strands.at[kept++] = *strand;
        }
    instances->strands.count = kept;
    begin = all_reduce_one(REDUCE_MIN, begin);
    if (begin == UINT64_MAX)
        return false;

    kept = 0;
    TABLE_EACH (scope, &instances->scopes) {
        instances->state_of_scope.at[scope->id] = scope->length > begin ? (uint32_t)kept + 1 : 0;
        if (scope->length > begin)
            instances->scopes.at[kept++] = *scope;
    }
    instances->scopes.count = kept;
    instances->begin = (uint32_t)begin;
    instances->end =
        (uint32_t)(begin + all_reduce_one(REDUCE_MIN, batch_sizes.round_collectives / max_u64(kept, 1) + 1));
    return true;
}

bool instances_next_round(struct instances *instances)
{
    if (!plan_round(instances))
        return false;
    size_t count = 0;
    TABLE_EACH (scope, &instances->scopes) {
        scope->first_summary = count;
        count += (size_t)(round_end(instances, scope) - instances->begin) * scope->sides;
    }
    TABLE_RESERVE(&instances->summaries, count + 1);
    memset(instances->summaries.at, 0, count * sizeof(struct summary));
    TABLE_EACH (strand, &instances->strands)
        summarize_strand(instances, strand);

    if (process_count() > 1) {
        visit_homes(instances, (struct exchange){.record_size = sizeof(struct contribution),
                                                 .receive = take_contribution,
                                                 .context = instances});
        visit_homes(instances, (struct exchange){.record_size = sizeof(struct summary_address),
                                                 .answer_size = sizeof(struct summary),
                                                 .receive = answer_summary,
                                                 .take_answer = take_summary_answer,
                                                 .context = instances});
    }
    TABLE_EACH (scope, &instances->scopes)
        if (scope->uneven)
            find_break(instances, scope);
    return true;
}
