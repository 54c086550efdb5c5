/* Each owner describes how its ranks' records end, and the root collects that. */
#include "analyzer/hang/hang.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/tree.h"

struct describing {
    struct hang *hang;
    const struct trace *trace;
    uint32_t rank;
    struct id_map standings; /* of this rank, by scope and peer */
    size_t next_pending;
};

static struct standing *standing_towards(struct describing *describing, uint32_t scope, uint32_t peer)
{
    struct hang *hang = describing->hang;
    uint32_t index = id_map_get(&describing->standings, id_pair(scope, peer));
    if (index == ID_NONE) {
        index = (uint32_t)hang->standings.count;
        require_memory(id_map_put(&describing->standings, id_pair(scope, peer), index));
        TABLE_PUSH(&hang->standings, (struct standing){describing->rank, scope, peer, .lock = ACCESS_UNLOCK});
    }
    return &hang->standings.at[index];
}

static void count_group_sync(struct describing *describing, const struct access *access)
{
    const struct definitions *definitions = &describing->trace->definitions;
    const struct group *group = &definitions->groups.at[access->peer];
    for (uint32_t i = 0; i < group->size && !group->self; i++) {
        struct standing *standing =
            standing_towards(describing, access->scope, definitions->members.at[group->first + i]);
        standing->posts += access->kind == ACCESS_POST;
        standing->starts += access->kind == ACCESS_START;
        standing->completes += access->kind == ACCESS_COMPLETE;
    }
}

static void count_access(struct describing *describing, const struct access *access)
{
    switch (access->kind) {
    case ACCESS_LOCK_SHARED:
    case ACCESS_LOCK_EXCLUSIVE:
    case ACCESS_UNLOCK:
        standing_towards(describing, access->scope, access->peer)->lock = access->kind;
        break;
    case ACCESS_POST:
    case ACCESS_START:
    case ACCESS_COMPLETE:
        if (access->peer != ID_NONE)
            count_group_sync(describing, access);
        break;
    default:
        break;
    }
}

static void add_standings(struct describing *describing)
{
    const struct trace *trace = describing->trace;
    const struct rank_traffic *first = traffic_of(trace, describing->rank);
    const struct collective *all = trace->traffic.collectives.at;
    for (size_t i = first[0].collectives; i < first[1].collectives; i++)
        if (i + 1 == first[1].collectives || all[i + 1].scope != all[i].scope)
            standing_towards(describing, all[i].scope, ID_NONE)->collectives = all[i].number + 1;
    for (size_t i = first[0].accesses; i < first[1].accesses; i++)
        count_access(describing, &trace->traffic.accesses.at[i]);
}

/* A blocking collective has no record yet. Of the open non-blocking ones, the oldest is taken to be meant. */
static uint32_t number_of(struct describing *describing, const struct pending *pending)
{
    const struct trace *trace = describing->trace;
    const struct rank_traffic *first = traffic_of(trace, describing->rank);
    const struct activity *call = activity_at(trace, pending->segment);
    if (call->kind == ACTIVITY_CALL && trace->activities.paths.at[call->path].name == pending->function)
        return standing_towards(describing, pending->scope, ID_NONE)->collectives;
    for (size_t i = first[0].collectives; i < first[1].collectives; i++) {
        const struct collective *collective = &trace->traffic.collectives.at[i];
        const struct activity *start = activity_at(trace, collective->start);
        /* A persistent one has its scope to itself. */
        if (collective->kind == COLLECTIVE_OPEN && collective->scope == pending->scope &&
            (start->role == ROLE_START || trace->activities.paths.at[start->path].name == pending->function))
            return collective->number;
    }
    return ID_NONE;
}

static bool returns_after_one(const struct trace *trace, const struct activity *call)
{
    const char *name = text_of(&trace->definitions, trace->activities.paths.at[call->path].name);
    return strstr(name, "any") || strstr(name, "some");
}

static struct position position_at_end(const struct trace *trace, uint32_t rank, uint32_t location)
{
    const struct timeline *timeline = timeline_of(trace, location);
    struct position position = {.rank = rank,
                                .thread = thread_number(trace, location),
                                .call = ID_NONE,
                                .outside = ID_NONE,
                                .last_call = ID_NONE};
    uint32_t since = timeline->unfinished;
    if (is_call(trace, since)) {
        position.call = trace->activity_of.at[since];
        position.any_will_do = returns_after_one(trace, activity_at(trace, since));
        /* A polling loop began with the failed polls before this one. */
        while (role_polls(activity_at(trace, since)->role) && since > timeline->first + 2 &&
               !is_call(trace, since - 1)) {
            uint32_t before = since - 1;
            while (before > timeline->first && !is_call(trace, before))
                before--;
            if (trace->activity_of.at[before] != position.call)
                break;
            since = before;
        }
    } else {
        /* What it called during a pause is unknown. */
        since = timeline->last;
        while (since > timeline->first && !is_call(trace, since - 1) &&
               trace->activity_of.at[since - 1] > DAMAGED)
            since--;
        if (since > timeline->first && is_call(trace, since - 1))
            position.last_call = trace->activity_of.at[since - 1];
        else
            since = timeline->last;
    }
    position.since = trace->times.at[timeline->last] - trace->times.at[since];
    return position;
}

static void add_items(struct describing *describing, uint32_t location, struct position *position)
{
    const struct trace *trace = describing->trace;
    struct open_item item = {.rank = position->rank, .thread = position->thread, .crowd = ID_NONE};
    for (; describing->next_pending < trace->traffic.pending.count &&
           trace->traffic.pending.at[describing->next_pending].location <= location;
         describing->next_pending++) {
        const struct pending *pending = &trace->traffic.pending.at[describing->next_pending];
        if (pending->location == location && pending->note == NOTE_OUTSIDE_MPI)
            position->outside = activity_at(trace, pending->segment)->kind == ACTIVITY_DEVICE_CALL
                                    ? trace->activity_of.at[pending->segment]
                                    : pending->activity;
        if (pending->location < location || pending->note == NOTE_OUTSIDE_MPI || pending->scope == ID_NONE)
            continue;
        item.note = pending->note;
        item.scope = pending->scope;
        item.peer = pending->peer;
        item.tag = pending->tag;
        item.function = pending->function;
        item.number = pending->note == NOTE_PENDING_COLLECTIVE ? number_of(describing, pending) : ID_NONE;
        item.awaited = pending->awaited && position->call != ID_NONE;
        item.posted = pending->posted;
        if (item.peer != ID_NONE || item.note == NOTE_PENDING_RECEIVE || item.note == NOTE_PENDING_COLLECTIVE)
            TABLE_PUSH(&describing->hang->items, item);
    }
}

static void add_positions(struct describing *describing)
{
    struct hang *hang = describing->hang;
    const struct rank *rank = &describing->trace->definitions.ranks.at[describing->rank];
    const size_t before = hang->positions.count;
    struct position main_thread = {0};
    for (uint32_t location = rank->first_location; location < rank->first_stream; location++) {
        struct position position = position_at_end(describing->trace, describing->rank, location);
        add_items(describing, location, &position);
        if (location == rank->first_location)
            main_thread = position;
        if (position.call != ID_NONE)
            TABLE_PUSH(&hang->positions, position);
    }
    /* Where records were lost, their end is not the rank's. */
    if (hang->positions.count == before &&
        !(describing->trace->rank_states.at[describing->rank] & RANK_DAMAGED))
        TABLE_PUSH(&hang->positions, main_thread);
}

/* Leaves the root with everyone's items, in the order of the processes. */
#define GATHER(table)                                                          \
    do {                                                                       \
        byte_table all = {0};                                                  \
        gather_bytes((table)->at, (table)->count * sizeof *(table)->at, &all); \
        TABLE_ZEROS(table, all.count / sizeof *(table)->at);                   \
        if (all.count)                                                         \
            memcpy((table)->at, all.at, all.count);                            \
        TABLE_FREE(&all);                                                      \
    } while (0)

void gather_standstill(struct hang *hang, const struct replay *replay)
{
    struct describing describing = {.hang = hang, .trace = replay->trace};
    for (describing.rank = replay->trace->first_rank; describing.rank < replay->trace->end_rank;
         describing.rank++) {
        add_standings(&describing);
        if (replay->trace->rank_states.at[describing.rank] & RANK_UNFINISHED)
            add_positions(&describing);
        id_map_free(&describing.standings);
    }
    TABLE_EACH (end, &replay->unreceived)
        TABLE_PUSH(&hang->unreceived, *end);
    TABLE_EACH (end, &replay->unanswered)
        TABLE_PUSH(&hang->unanswered, *end);
    GATHER(&hang->positions);
    GATHER(&hang->items);
    GATHER(&hang->standings);
    GATHER(&hang->unreceived);
    GATHER(&hang->unanswered);
}
