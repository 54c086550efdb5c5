/* For each wait state, compares what the waiting and the late thread did since they last synchronized. */
#include "analyzer/causes/search.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/progress.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

/* Searching further back costs more than a longer comparison does. */
enum { REMEMBERED_SCOPES = 32 };

/* Another thread waited for this one's segment. */
struct sync_point {
    uint32_t segment, other;
    tick time;
};

struct scope_sync_point {
    uint32_t scope;
    tick time;
};

struct last_sync_point {
    tick time;
    uint32_t of; /* one more than the location whose history this entry is */
};

struct spent {
    uint32_t activity;
    tick ticks;
};

/* Travels from the waiting thread's owner to the late one's, with what the waiting thread did. */
struct waiter_interval {
    uint32_t size;
    uint32_t late_location;
    struct delay delay;
    tick ticks; /* of the wait, as far as it is selected */
    enum pattern_id pattern;
    struct spent spent[];
};

struct comparison {
    struct search *search;
    const struct trace *trace;
    struct exchange exchange;
    TABLE(uint64_t) interval;
    TABLE(tick) in_common; /* by activity: what both threads of the delay at hand spent in it */

    /* The history of the thread whose waits are being walked. */
    TABLE(struct sync_point) sync_points;
    size_t next_sync_point, next_link, next_sample;
    TABLE(struct last_sync_point) last_with;           /* by location */
    struct scope_sync_point scopes[REMEMBERED_SCOPES]; /* latest first */
    size_t scope_count;
    tick team_synchronized; /* at a fork or a barrier */
};

static void take_sync_point(void *comparison, const void *record, void *answer)
{
    (void)answer;
    TABLE_PUSH(&((struct comparison *)comparison)->sync_points, *(const struct sync_point *)record);
}

/* The late thread knows of such a synchronization point from its own link. */
static bool synchronized_with_all(const struct wait *wait)
{
    const enum match_kind kind = patterns[wait->pattern]->applies_to;
    return wait->linked && (kind == MATCH_BARRIER || kind == MATCH_NXN || kind == MATCH_FENCE);
}

/* A target goes on unaware, so what its origin then lags is passed on to that wait. */
static bool is_sync_point(const struct wait *wait)
{
    return wait->pattern != PATTERN_WAIT_FOR_PROGRESS;
}

static void announce_sync_points(struct comparison *comparison)
{
    const struct trace *trace = comparison->trace;
    const struct graph *graph = comparison->search->graph;
    struct exchange exchange = {
        .record_size = sizeof(struct sync_point), .receive = take_sync_point, .context = comparison};
    exchange_open(&exchange);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct thread_span *thread = span_of(graph, location);
        for (size_t i = thread->first_wait; i < thread->end_wait; i++) {
            const struct wait *wait = &graph->waits.at[i];
            if (is_sync_point(wait) && !synchronized_with_all(wait))
                exchange_send(&exchange, owner_of_location(trace, wait->late_location),
                              &(struct sync_point){wait->late_segment, location, wait->to},
                              sizeof(struct sync_point));
        }
    }
    exchange_close(&exchange);
    SORT(comparison->sync_points.at, comparison->sync_points.count, leading_u32, NULL);
}

static void remember_thread(struct comparison *comparison, uint32_t location, uint32_t other, tick time)
{
    struct last_sync_point *last = &comparison->last_with.at[other];
    *last = (struct last_sync_point){last->of == location + 1 ? later(last->time, time) : time, location + 1};
}

static void remember_scope(struct comparison *comparison, uint32_t scope, tick time)
{
    size_t place = 0;
    while (place < comparison->scope_count && comparison->scopes[place].scope != scope)
        place++;
    if (place == comparison->scope_count && place < REMEMBERED_SCOPES)
        comparison->scope_count++;
    for (place = min_u64(place, REMEMBERED_SCOPES - 1); place; place--)
        comparison->scopes[place] = comparison->scopes[place - 1];
    comparison->scopes[0] = (struct scope_sync_point){scope, time};
}

/* Takes in what happened between the thread's previous wait, if it had one, and this one. */
static void catch_up(struct comparison *comparison, uint32_t location, const struct wait *previous,
                     const struct wait *wait)
{
    const struct graph *graph = comparison->search->graph;
    const uint32_t first = timeline_of(comparison->trace, location)->first;
    if (previous && is_sync_point(previous))
        remember_thread(comparison, location, previous->late_location, previous->to);
    if (previous && previous->pattern == PATTERN_OMP_IDLE_THREADS)
        comparison->team_synchronized = previous->to;
    for (; comparison->next_sync_point < comparison->sync_points.count; comparison->next_sync_point++) {
        const struct sync_point *sync_point = &comparison->sync_points.at[comparison->next_sync_point];
        if (sync_point->segment > wait->segment)
            break;
        if (sync_point->segment >= first)
            remember_thread(comparison, location, sync_point->other, sync_point->time);
    }
    for (; comparison->next_link < graph->links.count; comparison->next_link++) {
        const struct link *link = &graph->links.at[comparison->next_link];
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
            comparison->team_synchronized = later(comparison->team_synchronized, met);
    }
}

static tick last_synchronization(struct comparison *comparison, uint32_t location, const struct wait *wait)
{
    const struct trace *trace = comparison->trace;
    const struct pattern *pattern = patterns[wait->pattern];
    if (wait->pattern == PATTERN_WAIT_FOR_PROGRESS &&
        (wait == comparison->search->graph->waits.at || wait[-1].segment != wait->segment))
        return trace->times.at[wait->segment];
    if (pattern->caused_by_concurrent_work || pattern->caused_by_awaited_call)
        return wait->from;
    const struct last_sync_point *last = &comparison->last_with.at[wait->late_location];
    tick since = last->of == location + 1 ? last->time : trace->wall_begin;
    if (pattern->between_threads)
        return earlier(later(since, comparison->team_synchronized), wait->from);
    for (size_t i = 0; i < comparison->scope_count && comparison->scopes[i].time > since; i++)
        if (member_side(trace->membership, comparison->scopes[i].scope,
                        rank_of(trace, wait->late_location)) >= 0)
            since = comparison->scopes[i].time;
    return earlier(since, wait->from);
}

/* The thread's waits must come in order. */
static bool was_sampled(struct comparison *comparison, uint32_t location, tick from, tick to)
{
    const struct trace *trace = comparison->trace;
    const struct timeline *timeline = timeline_of(trace, location);
    size_t *next = &comparison->next_sample;
    for (*next = max_u64(*next, timeline->first_sample);
         *next < timeline->end_sample && sample_time(trace, &trace->samples.all.at[*next]) < to;)
        ++*next;
    return *next > timeline->first_sample && sample_time(trace, &trace->samples.all.at[*next - 1]) >= from;
}

static void send_interval(struct comparison *comparison, uint32_t location, const struct wait *wait,
                          tick since)
{
    struct usage *usage = &comparison->search->usage;
    usage_add(usage, location, since, wait->from, wait->segment);
    const size_t size = sizeof(struct waiter_interval) + usage->activities.count * sizeof(struct spent);
    TABLE_RESERVE(&comparison->interval, size / sizeof(uint64_t));
    struct waiter_interval *interval = (struct waiter_interval *)comparison->interval.at;
    interval->size = (uint32_t)size;
    interval->late_location = wait->late_location;
    interval->pattern = wait->pattern;
    interval->delay =
        (struct delay){.segment = wait->late_segment,
                       .waiter = location,
                       .wait = (uint32_t)(wait - usage->graph->waits.at),
                       .share_count = (uint32_t)usage->activities.count,
                       .flaw = wait->flaw,
                       .linked = wait->linked,
                       .waiter_was_sampled = was_sampled(comparison, location, since, wait->from),
                       .since = since};
    interval->ticks = selected_ticks(comparison->search->selection, rank_of(comparison->trace, location),
                                     wait->from, wait->to);
    for (size_t i = 0; i < usage->activities.count; i++)
        interval->spent[i] =
            (struct spent){usage->activities.at[i], usage->ticks.at[usage->activities.at[i]]};
    usage_clear(usage);
    exchange_send(&comparison->exchange, owner_of_location(comparison->trace, wait->late_location), interval,
                  size);
}

/* Between the gaps of a transfer in several rounds, the target was inside MPI, and held nobody up. */
static void keep_time_outside_mpi(struct usage *usage)
{
    usage->waiting = 0;
    TABLE_EACH (activity, &usage->activities)
        if (usage->trace->activities.all.at[*activity].kind == ACTIVITY_CALL)
            usage->ticks.at[*activity] = 0;
}

/* The wait is shared among the late thread's excess activities and its own waiting, by their lengths. */
static void compare_with_waiter(void *context, const void *record, void *answer)
{
    (void)answer;
    struct search *search = ((struct comparison *)context)->search;
    struct usage *usage = &search->usage;
    const struct waiter_interval *interval = record;
    struct delay delay = interval->delay;
    const struct pattern *pattern = patterns[interval->pattern];
    if (pattern->caused_by_awaited_call)
        usage_add_ticks(usage, usage->trace->activity_of.at[delay.segment], 1);
    else
        usage_add(usage, interval->late_location, delay.since, usage->trace->times.at[delay.segment],
                  delay.segment);
    if (interval->pattern == PATTERN_WAIT_FOR_PROGRESS)
        keep_time_outside_mpi(usage);
    tick *in_common = ((struct comparison *)context)->in_common.at;
    for (const struct spent *spent = interval->spent; spent < interval->spent + interval->delay.share_count;
         spent++) {
        in_common[spent->activity] = min_u64(spent->ticks, usage->ticks.at[spent->activity]);
        usage->ticks.at[spent->activity] -= in_common[spent->activity];
    }
    tick total = usage->waiting;
    TABLE_EACH (activity, &usage->activities)
        total += usage->ticks.at[*activity];

    const double per_tick = total ? 1 / (double)total : 0;
    delay.per_tick = per_tick;
    delay.passes_on = usage->waiting != 0;
    delay.is_of_call = pattern->caused_by_awaited_call;
    delay.first_share = search->shares.count;
    TABLE_EACH (activity, &usage->activities) {
        if (!usage->ticks.at[*activity] || *activity == UNRECORDED || *activity == DAMAGED)
            continue;
        const double fraction = (double)usage->ticks.at[*activity] * per_tick;
        TABLE_PUSH(&search->shares,
                   (struct share){*activity, fraction,
                                  (float)usage->ticks.at[*activity] /
                                      (float)(usage->ticks.at[*activity] + in_common[*activity])});
        search->own_direct.at[DIRECT_COLUMNS * (size_t)*activity + pattern->between_threads] +=
            fractional_ticks((double)interval->ticks * fraction);
    }
    delay.share_count = (uint32_t)(search->shares.count - delay.first_share);
    for (size_t i = 0; i < interval->delay.share_count; i++)
        in_common[interval->spent[i].activity] = 0;
    usage_clear(usage);
    book_cost(search, &delay, interval->late_location, (double)interval->ticks);
    TABLE_PUSH(&search->delays, delay);
}

static uint64_t delay_order(const void *record, const void *context)
{
    (void)context;
    const struct delay *delay = record;
    return id_pair(delay->segment, delay->waiter);
}

void find_delays(struct search *search)
{
    const struct trace *trace = search->graph->trace;
    struct comparison comparison = {.search = search, .trace = trace};
    TABLE_ZEROS(&comparison.last_with, trace->definitions.locations.count);
    TABLE_ZEROS(&comparison.in_common, trace->activities.all.count);
    announce_sync_points(&comparison);

    comparison.exchange = (struct exchange){.receive = compare_with_waiter, .context = &comparison};
    exchange_open(&comparison.exchange);
    progress_expect(search->graph->waits.count);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct thread_span *thread = span_of(search->graph, location);
        comparison.scope_count = comparison.team_synchronized = 0;
        for (size_t i = thread->first_wait; i < thread->end_wait; i++) {
            const struct wait *wait = &search->graph->waits.at[i];
            catch_up(&comparison, location, i > thread->first_wait ? wait - 1 : NULL, wait);
            send_interval(&comparison, location, wait, last_synchronization(&comparison, location, wait));
        }
        progress_advance(thread->end_wait - thread->first_wait);
    }
    exchange_close(&comparison.exchange);
    TABLE_FREE(&comparison.sync_points);
    TABLE_FREE(&comparison.last_with);
    TABLE_FREE(&comparison.interval);
    TABLE_FREE(&comparison.in_common);
    SORT(search->delays.at, search->delays.count, delay_order, NULL);
}
