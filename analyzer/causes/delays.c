/* For each wait state, compares what the waiting and the late thread did since they last synchronized. */
#include "analyzer/causes/causes.h"
#include "analyzer/support/courier.h"
#include "analyzer/support/progress.h"
#include "analyzer/support/sort.h"

/* Searching further back costs more than a longer comparison does. */
enum { REMEMBERED_SCOPES = 32 };

/* Another thread waited for this one's segment. */
struct meeting {
    uint32_t segment, other;
    tick time;
};

struct scope_meeting {
    uint32_t scope;
    tick time;
};

struct last_meeting {
    tick time;
    uint32_t of; /* one more than the location whose history this entry is */
};

struct spent {
    uint32_t activity;
    tick ticks;
};

/* Travels from the waiting thread's owner to the late one's, with what the waiting thread did. */
struct complaint {
    uint32_t size;
    uint32_t late_location;
    struct blame blame;
    tick ticks; /* of the wait, as far as it is selected */
    enum pattern_id pattern;
    struct spent spent[];
};

struct comparison {
    struct causes *causes;
    struct trace *trace;
    struct courier courier;
    TABLE(uint64_t) complaint;

    /* The history of the thread whose waits are being walked. */
    TABLE(struct meeting) meetings;
    size_t next_meeting, next_link;
    TABLE(struct last_meeting) last_with;           /* by location */
    struct scope_meeting scopes[REMEMBERED_SCOPES]; /* latest first */
    size_t scope_count;
    tick team_met; /* at a fork or a barrier */
};

static void take_meeting(void *comparison, const void *record, void *answer)
{
    (void)answer;
    TABLE_PUSH(&((struct comparison *)comparison)->meetings, *(const struct meeting *)record);
}

/* The late thread knows of such a meeting from its own link. */
static bool met_with_all(const struct wait *wait)
{
    const enum match_kind kind = patterns[wait->pattern]->applies_to;
    return wait->linked && (kind == MATCH_BARRIER || kind == MATCH_NXN || kind == MATCH_FENCE);
}

static void announce_meetings(struct comparison *comparison)
{
    const struct trace *trace = comparison->trace;
    const struct usage *usage = &comparison->causes->usage;
    struct courier courier = {
        .record_size = sizeof(struct meeting), .receive = take_meeting, .context = comparison};
    courier_open(&courier);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct thread_index *thread = thread_index_of(usage, location);
        for (size_t i = thread->first_wait; i < thread->end_wait; i++) {
            const struct wait *wait = &usage->waits[i];
            if (!met_with_all(wait))
                courier_send(&courier, owner_of_location(trace, wait->late_location),
                             &(struct meeting){wait->late_segment, location, wait->to},
                             sizeof(struct meeting));
        }
    }
    courier_close(&courier);
    SORT(comparison->meetings.at, comparison->meetings.count, leading_u32, NULL);
}

static void remember_thread(struct comparison *comparison, uint32_t location, uint32_t other, tick time)
{
    struct last_meeting *last = &comparison->last_with.at[other];
    *last = (struct last_meeting){last->of == location + 1 ? later(last->time, time) : time, location + 1};
}

static void remember_scope(struct comparison *comparison, uint32_t scope, tick time)
{
    size_t place = 0;
    while (place < comparison->scope_count && comparison->scopes[place].scope != scope)
        place++;
    if (place == comparison->scope_count && place < REMEMBERED_SCOPES)
        comparison->scope_count++;
    for (place = earlier(place, REMEMBERED_SCOPES - 1); place; place--)
        comparison->scopes[place] = comparison->scopes[place - 1];
    comparison->scopes[0] = (struct scope_meeting){scope, time};
}

/* Takes in what happened between the thread's previous wait, if it had one, and this one. */
static void catch_up(struct comparison *comparison, uint32_t location, const struct wait *previous,
                     const struct wait *wait)
{
    const struct replay *replay = comparison->causes->replay;
    const uint32_t first = timeline_of(comparison->trace, location)->first;
    if (previous)
        remember_thread(comparison, location, previous->late_location, previous->to);
    if (previous && previous->pattern == PATTERN_OMP_IDLE_THREADS)
        comparison->team_met = previous->to;
    for (; comparison->next_meeting < comparison->meetings.count; comparison->next_meeting++) {
        const struct meeting *meeting = &comparison->meetings.at[comparison->next_meeting];
        if (meeting->segment > wait->segment)
            break;
        if (meeting->segment >= first)
            remember_thread(comparison, location, meeting->other, meeting->time);
    }
    for (; comparison->next_link < replay->links.count; comparison->next_link++) {
        const struct link *link = &replay->links.at[comparison->next_link];
        if (link->segment >= wait->segment)
            break;
        if (!link->signals || !link->awaits || link->segment < first)
            continue;
        /* All members met when the last one came, which is this thread unless it waited. */
        const tick met = previous && previous->segment == link->segment
                             ? previous->to
                             : comparison->trace->times.at[link->segment];
        if (link_family(link->key) == LINK_COLLECTIVE)
            remember_scope(comparison, link_owner(link->key), met);
        else if (link_family(link->key) == LINK_THREADS)
            comparison->team_met = later(comparison->team_met, met);
    }
}

static tick last_synchronization(struct comparison *comparison, uint32_t location, const struct wait *wait)
{
    struct trace *trace = comparison->trace;
    const struct pattern *pattern = patterns[wait->pattern];
    if (pattern->blames_concurrent_work || pattern->blames_awaited_call)
        return wait->from;
    const struct last_meeting *last = &comparison->last_with.at[wait->late_location];
    tick since = last->of == location + 1 ? last->time : trace->wall_begin;
    if (pattern->between_threads)
        return earlier(later(since, comparison->team_met), wait->from);
    for (size_t i = 0; i < comparison->scope_count && comparison->scopes[i].time > since; i++)
        if (member_side(&trace->membership, comparison->scopes[i].scope,
                        rank_of(trace, wait->late_location)) >= 0)
            since = comparison->scopes[i].time;
    return earlier(since, wait->from);
}

static void complain(struct comparison *comparison, uint32_t location, const struct wait *wait, tick since)
{
    struct usage *usage = &comparison->causes->usage;
    usage_add(usage, location, since, wait->from, wait->segment);
    const size_t size = sizeof(struct complaint) + usage->activities.count * sizeof(struct spent);
    TABLE_RESERVE(&comparison->complaint, size / sizeof(uint64_t));
    struct complaint *complaint = (struct complaint *)comparison->complaint.at;
    complaint->size = (uint32_t)size;
    complaint->late_location = wait->late_location;
    complaint->pattern = wait->pattern;
    complaint->blame = (struct blame){.segment = wait->late_segment,
                                      .waiter = location,
                                      .wait = (uint32_t)(wait - usage->waits),
                                      .share_count = (uint32_t)usage->activities.count,
                                      .linked = wait->linked,
                                      .since = since};
    complaint->ticks = selected_ticks(comparison->causes->replay->selection,
                                      rank_of(comparison->trace, location), wait->from, wait->to);
    for (size_t i = 0; i < usage->activities.count; i++)
        complaint->spent[i] =
            (struct spent){usage->activities.at[i], usage->ticks.at[usage->activities.at[i]]};
    usage_clear(usage);
    courier_send(&comparison->courier, owner_of_location(comparison->trace, wait->late_location), complaint,
                 size);
}

/* The wait is shared among the late thread's excess activities and its own waiting, by their lengths. */
static void take_complaint(void *context, const void *record, void *answer)
{
    (void)answer;
    struct causes *causes = ((struct comparison *)context)->causes;
    struct usage *usage = &causes->usage;
    const struct complaint *complaint = record;
    struct blame blame = complaint->blame;
    const struct pattern *pattern = patterns[complaint->pattern];
    if (pattern->blames_awaited_call)
        usage_add_ticks(usage, usage->trace->activity_of.at[blame.segment], 1);
    else
        usage_add(usage, complaint->late_location, blame.since, usage->trace->times.at[blame.segment],
                  blame.segment);
    for (const struct spent *spent = complaint->spent;
         spent < complaint->spent + complaint->blame.share_count; spent++)
        usage->ticks.at[spent->activity] -= earlier(spent->ticks, usage->ticks.at[spent->activity]);
    tick total = usage->waiting;
    TABLE_EACH (activity, &usage->activities)
        total += usage->ticks.at[*activity];

    const double per_tick = total ? 1 / (double)total : 0;
    blame.per_tick = usage->waiting ? per_tick : 0;
    blame.first_share = causes->shares.count;
    TABLE_EACH (activity, &usage->activities) {
        if (!usage->ticks.at[*activity] || *activity == UNRECORDED || *activity == DAMAGED)
            continue;
        const double fraction = (double)usage->ticks.at[*activity] * per_tick;
        TABLE_PUSH(&causes->shares, (struct share){*activity, fraction});
        causes->own_direct.at[DIRECT_COLUMNS * (size_t)*activity + pattern->between_threads] +=
            fractional_ticks((double)complaint->ticks * fraction);
    }
    blame.share_count = (uint32_t)(causes->shares.count - blame.first_share);
    usage_clear(usage);
    book_cost(causes, &blame, complaint->late_location, (double)complaint->ticks);
    TABLE_PUSH(&causes->blames, blame);
}

static uint64_t blame_order(const void *record, const void *context)
{
    (void)context;
    const struct blame *blame = record;
    return id_pair(blame->segment, blame->waiter);
}

void find_delays(struct causes *causes)
{
    struct trace *trace = causes->replay->trace;
    struct comparison comparison = {.causes = causes, .trace = trace};
    TABLE_ZEROS(&comparison.last_with, trace->definitions.locations.count);
    announce_meetings(&comparison);

    comparison.courier = (struct courier){.receive = take_complaint, .context = &comparison};
    courier_open(&comparison.courier);
    progress_expect(causes->replay->waits.count);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct thread_index *thread = thread_index_of(&causes->usage, location);
        comparison.scope_count = comparison.team_met = 0;
        for (size_t i = thread->first_wait; i < thread->end_wait; i++) {
            const struct wait *wait = &causes->usage.waits[i];
            catch_up(&comparison, location, i > thread->first_wait ? wait - 1 : NULL, wait);
            complain(&comparison, location, wait, last_synchronization(&comparison, location, wait));
        }
        progress_advance(thread->end_wait - thread->first_wait);
    }
    courier_close(&comparison.courier);
    TABLE_FREE(&comparison.meetings);
    TABLE_FREE(&comparison.last_with);
    TABLE_FREE(&comparison.complaint);
    SORT(causes->blames.at, causes->blames.count, blame_order, NULL);
}
