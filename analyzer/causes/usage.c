#include "analyzer/causes/usage.h"

#include "analyzer/graph/device_time.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

enum { SHORTEST_STRIDE = 16 };
enum { SHORT_WALK = 32 }; /* segments that are quicker passed than searched */

static struct thread_index *thread_index_of(const struct usage *usage, uint32_t location)
{
    return &usage->threads.at[location - usage->trace->first_location];
}

void usage_start(struct usage *usage, const struct graph *graph)
{
    const struct trace *trace = graph->trace;
    *usage = (struct usage){.trace = trace, .graph = graph};
    TABLE_EACH (span, &graph->threads)
        TABLE_PUSH(&usage->threads, (struct thread_index){.last_asked = span->first_wait});
    TABLE_ZEROS(&usage->ticks, trace->activities.all.count);
    TABLE_ZEROS(&usage->listed, trace->activities.all.count);
    TABLE_RESERVE(&usage->activities, trace->activities.all.count);
}

void usage_free(struct usage *usage)
{
    TABLE_FREE(&usage->threads);
    TABLE_FREE(&usage->checkpoint_activities);
    TABLE_FREE(&usage->checkpoint_sums);
    TABLE_FREE(&usage->ticks);
    TABLE_FREE(&usage->listed);
    TABLE_FREE(&usage->activities);
}

void usage_clear(struct usage *usage)
{
    tick *sums = usage->ticks.at;
    bool *listed = usage->listed.at;
    for (const uint32_t *activity = usage->activities.at, *end = activity + usage->activities.count;
         activity < end; activity++) {
        sums[*activity] = 0;
        listed[*activity] = false;
    }
    usage->activities.count = 0;
    usage->waiting = 0;
}

size_t first_wait_from(const struct usage *usage, uint32_t location, uint32_t segment)
{
    struct thread_index *thread = thread_index_of(usage, location);
    return thread->last_asked =
               COUNT_BELOW_NEAR(usage->graph->waits.at, span_of(usage->graph, location)->end_wait, segment,
                                leading_u32, thread->last_asked);
}

static void add_device_time(void *usage, uint32_t activity, tick ticks)
{
    usage_add_ticks(usage, activity, ticks);
}

static void add_segments(struct usage *usage, uint32_t location, uint32_t first, uint32_t end, tick from,
                         tick to)
{
    const tick *times = usage->trace->times.at;
    const uint32_t *activity_of = usage->trace->activity_of.at;
    tick *restrict sums = usage->ticks.at;
    bool *restrict listed = usage->listed.at;
    size_t count = usage->activities.count;
    for (uint32_t segment = first; segment < end; segment++) {
        const uint32_t activity = activity_of[segment];
        if (!listed[activity])
            usage->activities.at[count++] = activity;
        listed[activity] = true;
        sums[activity] += overlap(times[segment], times[segment + 1], from, to);
    }
    usage->activities.count = count;
    const struct wait *waits = usage->graph->waits.at;
    const size_t end_wait = span_of(usage->graph, location)->end_wait;
    size_t at = first_wait_from(usage, location, first);
    for (; at < end_wait && waits[at].segment < end; at++) {
        const tick ticks = overlap(waits[at].from, waits[at].to, from, to);
        sums[activity_of[waits[at].segment]] -= ticks;
        if (awaits_stream(usage->trace, &waits[at]))
            divide_device_wait(usage->graph, &waits[at], from, to, add_device_time, usage);
        else
            usage->waiting += ticks;
    }
    thread_index_of(usage, location)->last_asked = at;
}

/* Sets the answer so far aside while `work` uses the same arrays. */
static void with_empty_answer(struct usage *usage, uint32_t location, void (*work)(struct usage *, uint32_t))
{
    struct saved {
        uint32_t activity;
        tick ticks;
    };
    TABLE(struct saved) saved = {0};
    TABLE_EACH (activity, &usage->activities)
        TABLE_PUSH(&saved, (struct saved){*activity, usage->ticks.at[*activity]});
    const tick waiting = usage->waiting;
    usage_clear(usage);
    work(usage, location);
    usage_clear(usage);
    TABLE_EACH (entry, &saved)
        usage_add_ticks(usage, entry->activity, entry->ticks);
    usage->waiting = waiting;
    TABLE_FREE(&saved);
}

/* A checkpoint holds a sum for each of the thread's activities, so the stride grows with their number. */
static void make_checkpoints(struct usage *usage, uint32_t location)
{
    const struct timeline *timeline = timeline_of(usage->trace, location);
    add_segments(usage, location, timeline->first, timeline->last, 0, UINT64_MAX);
    TABLE_EACH (activity, &usage->activities)
        usage->ticks.at[*activity] = 0;
    const uint32_t activities = (uint32_t)usage->activities.count;
    const uint32_t stride = SHORTEST_STRIDE + 2 * activities;
    thread_index_of(usage, location)->checkpoints = (struct checkpoints){
        usage->checkpoint_activities.count, usage->checkpoint_sums.count, activities, stride};
    TABLE_EACH (activity, &usage->activities)
        TABLE_PUSH(&usage->checkpoint_activities, *activity);
    for (uint32_t segment = timeline->first;; segment += stride) {
        TABLE_EACH (activity, &usage->activities)
            TABLE_PUSH(&usage->checkpoint_sums, usage->ticks.at[*activity]);
        if (timeline->last - segment < stride)
            break;
        add_segments(usage, location, segment, segment + stride, 0, UINT64_MAX);
    }
}

/* Adds the whole strides that lie strictly between the two segments, and says which segments those were. */
static bool add_strides(struct usage *usage, uint32_t location, uint32_t *first, uint32_t *last)
{
    const struct checkpoints *checkpoints = &thread_index_of(usage, location)->checkpoints;
    if (!checkpoints->stride)
        with_empty_answer(usage, location, make_checkpoints);
    const uint32_t origin = timeline_of(usage->trace, location)->first;
    const uint32_t low = (*first - origin) / checkpoints->stride + 1;
    const uint32_t high = (*last - origin) / checkpoints->stride;
    if (low >= high)
        return false;
    *first = origin + low * checkpoints->stride;
    *last = origin + high * checkpoints->stride;
    const tick *before =
        &usage->checkpoint_sums.at[checkpoints->first_sum + (size_t)low * checkpoints->activities];
    const tick *after =
        &usage->checkpoint_sums.at[checkpoints->first_sum + (size_t)high * checkpoints->activities];
    usage->waiting += usage->trace->times.at[*last] - usage->trace->times.at[*first];
    for (uint32_t i = 0; i < checkpoints->activities; i++)
        if (after[i] != before[i]) {
            usage_add_ticks(usage, usage->checkpoint_activities.at[checkpoints->first_activity + i],
                            after[i] - before[i]);
            usage->waiting -= after[i] - before[i];
        }
    return true;
}

void usage_add(struct usage *usage, uint32_t location, tick from, tick to, uint32_t near)
{
    if (from >= to)
        return;
    const struct timeline *timeline = timeline_of(usage->trace, location);
    const tick *times = usage->trace->times.at;
    const tick recorded = overlap(from, to, times[timeline->first], times[timeline->last]);
    if (recorded < to - from)
        usage_add_ticks(usage, UNRECORDED, to - from - recorded);
    if (!recorded)
        return;
    const uint32_t end = near < timeline->last && times[near] < to ? near + 1 : near;
    uint32_t first = near;
    if (near - timeline->first > SHORT_WALK && times[near - SHORT_WALK] > from)
        first = segment_at(usage->trace, location, from, near - SHORT_WALK);
    while (first > timeline->first && times[first] > from)
        first--;
    uint32_t strides_first = first;
    uint32_t strides_end = end - 1;
    /* Checkpoints pay off only where a thread's segments would be visited many times over. */
    struct thread_index *thread = thread_index_of(usage, location);
    thread->visited += end - first;
    if (end - first > 4 * SHORTEST_STRIDE &&
        thread->visited > 8 * (size_t)(timeline->last - timeline->first) &&
        add_strides(usage, location, &strides_first, &strides_end)) {
        add_segments(usage, location, first, strides_first, from, to);
        add_segments(usage, location, strides_end, end, from, to);
    } else {
        add_segments(usage, location, first, end, from, to);
    }
}
