#include "analyzer/predictions/visits.h"

#include "analyzer/predictions/changes.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"

#include <math.h>

enum { SAMPLES_FOR_A_GROUP = 5, LENGTH_CLASSES = 64, SHORTEST_OCTAVE = 10 };
enum { MOST_PERIODS = 64, SEGMENTS_PER_PERIOD = 64 };

/* A thread's groups of one activity: that of the rest, and then one for each class in `classes`. */
struct activity_groups {
    uint32_t first; /* those of an earlier thread are void */
    uint64_t classes;
};

struct grouping {
    struct visits *visits;
    const struct trace *trace;
    TABLE(struct activity_groups) of_activity;
    TABLE(uint64_t) sampled;     /* an activity and a class, for each of the thread's samples */
    TABLE(double) sampled_ticks; /* by group */
    TABLE(size_t) period_ends;   /* by group: one more than its last entry of `by_period` */
};

/* Two classes for each doubling of the length. */
static unsigned length_class(tick ticks)
{
    const int octave = 63 - __builtin_clzll(ticks | 1);
    return octave < SHORTEST_OCTAVE
               ? 0
               : (unsigned)min_u64(2 * (uint64_t)(octave - SHORTEST_OCTAVE) + (ticks >> (octave - 1) & 1),
                                   LENGTH_CLASSES - 1);
}

static bool counts(const struct grouping *grouping, const struct timeline *timeline,
                   const struct placed_sample *sample)
{
    const struct selection *selection = grouping->visits->selection;
    const tick time = sample_time(grouping->trace, sample);
    return !(sample->flags & SAMPLE_OF_OTHER_THREAD) && sample->segment < last_of_run(timeline) &&
           time >= selection->begin && time < selection->end &&
           selected_length(grouping->visits, sample->segment) &&
           shows_own_time(grouping->visits->graph, sample);
}

static void add_group(struct grouping *grouping, uint32_t location, uint32_t activity)
{
    TABLE_PUSH(&grouping->visits->groups, (struct visit_group){.location = location, .activity = activity});
    TABLE_PUSH(&grouping->sampled_ticks, 0);
    TABLE_PUSH(&grouping->period_ends, 0);
}

static struct activity_groups *groups_of(struct grouping *grouping, uint32_t location, uint32_t activity)
{
    struct activity_groups *own = &grouping->of_activity.at[activity];
    if (own->first == NO_GROUP || grouping->visits->groups.at[own->first].location != location) {
        *own = (struct activity_groups){.first = (uint32_t)grouping->visits->groups.count};
        add_group(grouping, location, activity);
    }
    return own;
}

static void add_length_groups(struct grouping *grouping, uint32_t location)
{
    const struct trace *trace = grouping->trace;
    const struct timeline *timeline = timeline_of(trace, location);
    size_t wait = span_of(grouping->visits->graph, location)->first_wait;
    grouping->sampled.count = 0;
    for (size_t i = timeline->first_sample; i < timeline->end_sample; i++) {
        const uint32_t segment = trace->samples.all.at[i].segment;
        if (counts(grouping, timeline, &trace->samples.all.at[i]))
            TABLE_PUSH(&grouping->sampled,
                       id_pair(trace->activity_of.at[segment],
                               length_class(own_ticks(grouping->visits, segment, &wait))));
    }
    const uint64_t *keys = grouping->sampled.at;
    SORT(grouping->sampled.at, grouping->sampled.count, leading_u64, NULL);
    for (size_t first = 0, end = 0; first < grouping->sampled.count; first = end) {
        while (end < grouping->sampled.count && keys[end] == keys[first])
            end++;
        if (end - first < SAMPLES_FOR_A_GROUP)
            continue;
        groups_of(grouping, location, (uint32_t)(keys[first] >> 32))->classes |= UINT64_C(1)
                                                                                 << (uint32_t)keys[first];
        add_group(grouping, location, (uint32_t)(keys[first] >> 32));
    }
}

static void add_to_period(struct grouping *grouping, uint32_t group, uint32_t period, tick ticks)
{
    struct visits *visits = grouping->visits;
    size_t *end = &grouping->period_ends.at[group];
    if (!*end || visits->by_period.at[*end - 1].period != period) {
        TABLE_PUSH(&visits->by_period, (struct period_ticks){group, period, 0});
        *end = visits->by_period.count;
    }
    visits->by_period.at[*end - 1].ticks += ticks;
}

static void place_visits(struct grouping *grouping, uint32_t location)
{
    struct visits *visits = grouping->visits;
    const struct timeline *timeline = timeline_of(grouping->trace, location);
    size_t wait = span_of(visits->graph, location)->first_wait;
    tick *waited =
        &visits->waited_by_period.at[(location - grouping->trace->first_location) * visits->periods];
    for (uint32_t segment = timeline->first; segment < last_of_run(timeline); segment++) {
        const tick length = selected_length(visits, segment);
        if (!length)
            continue;
        const tick ticks = length - waited_in(visits, segment, &wait);
        const struct activity_groups *own =
            groups_of(grouping, location, grouping->trace->activity_of.at[segment]);
        const uint64_t class = own->classes ? UINT64_C(1) << length_class(ticks) : 0;
        const uint32_t group =
            own->first +
            (own->classes & class ? 1 + (uint32_t)__builtin_popcountll(own->classes & (class - 1)) : 0);
        visits->group_of.at[segment] = group;
        visits->groups.at[group].visits++;
        visits->groups.at[group].ticks += ticks;
        visits->own.at[location] += ticks;
        const size_t period = period_at(visits, segment);
        add_to_period(grouping, group, (uint32_t)period, ticks);
        waited[period] += length - ticks;
    }
    waited[period_at(visits, last_of_run(timeline))] += waited_in(visits, last_of_run(timeline), &wait);
    for (size_t period = 0; period < visits->periods; period++)
        visits->waited.at[location] += waited[period];
}

static void place_samples(struct grouping *grouping, uint32_t location)
{
    const struct trace *trace = grouping->trace;
    const struct timeline *timeline = timeline_of(trace, location);
    for (size_t i = timeline->first_sample; i < timeline->end_sample; i++) {
        const struct placed_sample *sample = &trace->samples.all.at[i];
        if (!counts(grouping, timeline, sample))
            continue;
        const uint32_t group = grouping->visits->group_of.at[sample->segment];
        TABLE_PUSH(&grouping->visits->portions,
                   (struct portion){group, node_of_context(&trace->functions, sample_context(trace, sample)),
                                    sample->reason != REASON_IO && is_computation_at(trace, sample->segment)
                                        ? sample->subject
                                        : NO_TEXT,
                                    sample->reason, (double)sample->ticks});
        grouping->sampled_ticks.at[group] += (double)sample->ticks;
    }
}

/* All of a computation is sampled, but only some kinds of time within a call. */
static double whole_of(const struct grouping *grouping, uint32_t id)
{
    const struct visit_group *group = &grouping->visits->groups.at[id];
    const double sampled = grouping->sampled_ticks.at[id];
    return computes(&grouping->trace->activities.all.at[group->activity])
               ? sampled
               : fmax(sampled, (double)group->ticks);
}

static void divide_groups(struct grouping *grouping)
{
    struct visits *visits = grouping->visits;
    TABLE_EACH (portion, &visits->portions)
        portion->share /= whole_of(grouping, portion->group);
    for (uint32_t group = NO_GROUP + 1; group < visits->groups.count; group++) {
        const double sampled = grouping->sampled_ticks.at[group];
        const double rest = sampled > 0 ? 1 - sampled / whole_of(grouping, group) : 1;
        if (rest > 0)
            TABLE_PUSH(&visits->portions, (struct portion){group, ROOT_NODE, NO_TEXT, UNSAMPLED, rest});
    }
}

void visits_make(struct visits *visits, const struct graph *graph, const struct selection *selection)
{
    const struct trace *trace = graph->trace;
    *visits = (struct visits){.graph = graph, .selection = selection};
    struct grouping grouping = {.visits = visits, .trace = trace};
    TABLE_ZEROS(&grouping.of_activity, trace->activities.all.count);
    TABLE_ZEROS(&visits->group_of, trace->times.count);
    TABLE_ZEROS(&visits->own, trace->definitions.locations.count);
    TABLE_ZEROS(&visits->waited, trace->definitions.locations.count);
    const uint64_t segments = all_reduce_one(REDUCE_SUM, trace->times.count - 1);
    visits->periods =
        min_u64(segments / trace->definitions.locations.count / SEGMENTS_PER_PERIOD + 1, MOST_PERIODS);
    visits->period_length = (selection->end - selection->begin) / visits->periods + 1;
    TABLE_ZEROS(&visits->waited_by_period, trace->timelines.count * visits->periods);
    add_group(&grouping, 0, UNRECORDED);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        add_length_groups(&grouping, location);
        place_visits(&grouping, location);
        place_samples(&grouping, location);
    }
    divide_groups(&grouping);
    all_reduce(REDUCE_SUM, visits->own.at, visits->own.count);
    all_reduce(REDUCE_SUM, visits->waited.at, visits->waited.count);
    TABLE_FREE(&grouping.of_activity);
    TABLE_FREE(&grouping.sampled);
    TABLE_FREE(&grouping.sampled_ticks);
    TABLE_FREE(&grouping.period_ends);
}

void visits_free(struct visits *visits)
{
    TABLE_FREE(&visits->group_of);
    TABLE_FREE(&visits->groups);
    TABLE_FREE(&visits->portions);
    TABLE_FREE(&visits->own);
    TABLE_FREE(&visits->waited);
    TABLE_FREE(&visits->by_period);
    TABLE_FREE(&visits->waited_by_period);
}
