/* Finds when the two threads of each wait state last synchronized. */
#include "analyzer/causes/search.h"
#include "analyzer/support/exchange.h"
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

/* That of the thread whose waits are being walked. */
struct history {
    const struct graph *graph;
    const struct trace *trace;
    TABLE(struct sync_point) sync_points;
    size_t next_sync_point, next_link;
    TABLE(struct last_sync_point) last_with;           /* by location */
    struct scope_sync_point scopes[REMEMBERED_SCOPES]; /* latest first */
    size_t scope_count;
    tick team_synchronized; /* at a fork or a barrier */
};

static void take_sync_point(void *history, const void *record, void *answer)
{
    (void)answer;
    TABLE_PUSH(&((struct history *)history)->sync_points, *(const struct sync_point *)record);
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

static void announce_sync_points(struct history *history)
{
    const struct trace *trace = history->trace;
    const struct graph *graph = history->graph;
    struct exchange exchange = {
        .record_size = sizeof(struct sync_point), .receive = take_sync_point, .context = history};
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
    SORT(history->sync_points.at, history->sync_points.count, leading_u32, NULL);
}

static void remember_thread(struct history *history, uint32_t location, uint32_t other, tick time)
{
    struct last_sync_point *last = &history->last_with.at[other];
    *last = (struct last_sync_point){last->of == location + 1 ? later(last->time, time) : time, location + 1};
}

static void remember_scope(struct history *history, uint32_t scope, tick time)
{
    size_t place = 0;
    while (place < history->scope_count && history->scopes[place].scope != scope)
        place++;
    if (place == history->scope_count && place < REMEMBERED_SCOPES)
        history->scope_count++;
    for (place = min_u64(place, REMEMBERED_SCOPES - 1); place; place--)
        history->scopes[place] = history->scopes[place - 1];
    history->scopes[0] = (struct scope_sync_point){scope, time};
}

/* Takes in what happened between the thread's previous wait, if it had one, and this one. */
static void catch_up(struct history *history, uint32_t location, const struct wait *previous,
                     const struct wait *wait)
{
    const struct graph *graph = history->graph;
    const uint32_t first = timeline_of(history->trace, location)->first;
    if (previous && is_sync_point(previous))
        remember_thread(history, location, previous->late_location, previous->to);
    if (previous && previous->pattern == PATTERN_OMP_IDLE_THREADS)
        history->team_synchronized = previous->to;
    for (; history->next_sync_point < history->sync_points.count; history->next_sync_point++) {
        const struct sync_point *sync_point = &history->sync_points.at[history->next_sync_point];
        if (sync_point->segment > wait->segment)
            break;
        if (sync_point->segment >= first)
            remember_thread(history, location, sync_point->other, sync_point->time);
    }
    for (; history->next_link < graph->links.count; history->next_link++) {
        const struct link *link = &graph->links.at[history->next_link];
        if (link->segment >= wait->segment)
            break;
        if (!link->signals || !link->awaits || link->segment < first)
            continue;
        /* All members met when the last one came, which is this thread unless it waited. */
        const tick met = previous && previous->segment == link->segment
                             ? previous->to
                             : history->trace->times.at[link->segment];
        if (link_family(link->key) == LINK_COLLECTIVE)
            remember_scope(history, link_owner(link->key), met);
        else if (link_family(link->key) == LINK_THREADS)
            history->team_synchronized = later(history->team_synchronized, met);
    }
}

static tick last_synchronization(struct history *history, uint32_t location, const struct wait *wait)
{
    const struct trace *trace = history->trace;
    const struct pattern *pattern = patterns[wait->pattern];
    if (wait->pattern == PATTERN_WAIT_FOR_PROGRESS &&
        (wait == history->graph->waits.at || wait[-1].segment != wait->segment))
        return trace->times.at[wait->segment];
    if (pattern->caused_by_concurrent_work || pattern->caused_by_awaited_call)
        return wait->from;
    const struct last_sync_point *last = &history->last_with.at[wait->late_location];
    tick since = last->of == location + 1 ? last->time : trace->wall_begin;
    if (pattern->between_threads)
        return earlier(later(since, history->team_synchronized), wait->from);
    for (size_t i = 0; i < history->scope_count && history->scopes[i].time > since; i++)
        if (member_side(trace->membership, history->scopes[i].scope, rank_of(trace, wait->late_location)) >=
            0)
            since = history->scopes[i].time;
    return earlier(since, wait->from);
}

void find_sync_points(struct search *search)
{
    const struct graph *graph = search->graph;
    const struct trace *trace = graph->trace;
    struct history history = {.graph = graph, .trace = trace};
    TABLE_ZEROS(&history.last_with, trace->definitions.locations.count);
    announce_sync_points(&history);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct thread_span *thread = span_of(graph, location);
        history.scope_count = history.team_synchronized = 0;
        for (size_t i = thread->first_wait; i < thread->end_wait; i++) {
            const struct wait *wait = &graph->waits.at[i];
            catch_up(&history, location, i > thread->first_wait ? wait - 1 : NULL, wait);
            search->delays.at[i].since = last_synchronization(&history, location, wait);
        }
    }
    TABLE_FREE(&history.sync_points);
    TABLE_FREE(&history.last_with);
}
