#include "analyzer/predictions/visits.h"

#include "analyzer/predictions/changes.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"

#include <math.h>

/* Visits are taken apart when each side has this many samples, and enough to resolve a share as small as the
 * difference of their lengths. */
enum { SAMPLES_FOR_A_GROUP = 5 };
enum { MOST_PERIODS = 64, SEGMENTS_PER_PERIOD = 128 };

/* A thread's groups of one activity, by rising length. */
struct activity_groups {
    uint32_t first, count;
    uint32_t of; /* one more than the location; the groups of an earlier thread are void */
};

struct group_sums {
    tick shortest;   /* where its lengths begin */
    uint64_t visits; /* these two of the period at hand */
    tick ticks;
};

/* One for each of a thread's samples. */
struct sampled_visit {
    tick ticks;
    uint32_t activity;
};

struct grouping {
    struct visits *visits;
    const struct trace *trace;
    TABLE(struct activity_groups) of_activity;
    TABLE(struct sampled_visit) sampled;
    TABLE(struct group_sums) sums;
    TABLE(double) sampled_ticks; /* by group */
    id_table visited;            /* the groups of the period at hand */
};

static bool counts(const struct grouping *grouping, const struct timeline *timeline,
                   const struct placed_sample *sample)
{
    const struct selection *selection = grouping->visits->selection;
    const tick time = sample_time(grouping->trace, sample);
    return !(sample->flags & SAMPLE_OF_OTHER_THREAD) && sample->segment < last_of_run(timeline) &&
           time >= selection->begin && time < selection->end && length_of(grouping->trace, sample->segment) &&
           shows_own_time(grouping->visits->graph, sample);
}

static void add_group(struct grouping *grouping, uint32_t location, uint32_t activity, tick shortest)
{
    TABLE_PUSH(&grouping->visits->groups, (struct visit_group){.location = location, .activity = activity});
    TABLE_PUSH(&grouping->sums, (struct group_sums){.shortest = shortest});
    TABLE_PUSH(&grouping->sampled_ticks, 0);
}

static inline struct activity_groups *groups_of(struct grouping *grouping, uint32_t location,
                                                uint32_t activity)
{
    struct activity_groups *own = &grouping->of_activity.at[activity];
    if (own->of != location + 1) {
        *own = (struct activity_groups){(uint32_t)grouping->visits->groups.count, 1, location + 1};
        add_group(grouping, location, activity, 0);
    }
    return own;
}

/* Where visits of rising length divide best, by Otsu's method on the logarithms; 0 if nowhere. */
static size_t best_division(const struct sampled_visit *visits, size_t count)
{
    double all = 0, before = 0, best_variance = 0;
    for (size_t i = 0; i < count; i++)
        all += log1p((double)visits[i].ticks);
    size_t best = 0;
    for (size_t i = 1; i < count; i++) {
        before += log1p((double)visits[i - 1].ticks);
        const double shorter = (double)i, longer = (double)(count - i), fewer = fmin(shorter, longer);
        const double difference = (all - before) / longer - before / shorter,
                     variance = shorter * longer * difference * difference;
        if (visits[i].ticks > visits[i - 1].ticks && fewer >= SAMPLES_FOR_A_GROUP &&
            fewer * difference * difference >= 1 && variance > best_variance) {
            best_variance = variance;
            best = i;
        }
    }
    return best;
}

/* The visits are of one activity, whose last group they are in. */
static void divide_by_length(struct grouping *grouping, uint32_t location, const struct sampled_visit *visits,
                             size_t count)
{
    for (size_t shorter; (shorter = best_division(visits, count)); visits += shorter, count -= shorter) {
        divide_by_length(grouping, location, visits, shorter);
        groups_of(grouping, location, visits->activity)->count++;
        add_group(grouping, location, visits->activity,
                  (visits[shorter - 1].ticks + visits[shorter].ticks) / 2 + 1);
    }
}

static uint64_t activity_of_visit(const void *visit, const void *context)
{
    (void)context;
    return ((const struct sampled_visit *)visit)->activity;
}

static void add_length_groups(struct grouping *grouping, uint32_t location)
{
    const struct trace *trace = grouping->trace;
    const struct timeline *timeline = timeline_of(trace, location);
    struct time_reader reader =
        time_reader_at(grouping->visits, span_of(grouping->visits->graph, location)->first_wait);
    grouping->sampled.count = 0;
    for (size_t i = timeline->first_sample; i < timeline->end_sample; i++) {
        const uint32_t segment = trace->samples.all.at[i].segment;
        if (counts(grouping, timeline, &trace->samples.all.at[i]))
            TABLE_PUSH(&grouping->sampled,
                       (struct sampled_visit){own_ticks(&reader, segment), trace->activity_of.at[segment]});
    }
    const struct sampled_visit *visits = grouping->sampled.at;
    SORT(grouping->sampled.at, grouping->sampled.count, leading_u64, NULL);
    SORT(grouping->sampled.at, grouping->sampled.count, activity_of_visit, NULL);
    for (size_t first = 0, end = 0; first < grouping->sampled.count; first = end) {
        while (end < grouping->sampled.count && visits[end].activity == visits[first].activity)
            end++;
        divide_by_length(grouping, location, visits + first, end - first);
    }
}

/* Books what the groups have gained in the period that ends. */
static void end_period(struct grouping *grouping, uint32_t period)
{
    struct visits *visits = grouping->visits;
    TABLE_EACH (id, &grouping->visited) {
        struct group_sums *sums = &grouping->sums.at[*id];
        struct visit_group *group = &visits->groups.at[*id];
        TABLE_PUSH(&visits->by_period, (struct period_ticks){*id, period, sums->ticks});
        group->visits += sums->visits;
        group->ticks += sums->ticks;
        visits->own.at[group->location] += sums->ticks;
        sums->visits = sums->ticks = 0;
    }
    grouping->visited.count = 0;
}

static uint32_t add_visit(struct grouping *grouping, uint32_t location, uint32_t activity, tick ticks)
{
    const struct activity_groups *own = groups_of(grouping, location, activity);
    uint32_t group = own->first + own->count - 1;
    while (group > own->first && grouping->sums.at[group].shortest > ticks)
        group--;
    struct group_sums *sums = &grouping->sums.at[group];
    sums->ticks += ticks;
    if (!sums->visits++)
        TABLE_PUSH(&grouping->visited, group);
    return group;
}

static void place_visits(struct grouping *grouping, uint32_t location)
{
    struct visits *visits = grouping->visits;
    const struct timeline *timeline = timeline_of(grouping->trace, location);
    const uint32_t last = last_of_run(timeline);
    struct time_reader reader = time_reader_at(visits, span_of(visits->graph, location)->first_wait);
    const uint32_t *activity_of = grouping->trace->activity_of.at;
    uint32_t *group_of = visits->group_of.at;
    tick *waited =
        &visits->waited_by_period.at[(location - grouping->trace->first_location) * visits->periods];
    struct period_cursor cursor = {0};
    for (uint32_t segment = timeline->first; segment < last;) {
        const uint32_t period = period_from(visits, &cursor, reader.times[segment]);
        tick waiting = 0;
        do {
            const tick length = selected_length(&reader, segment);
            if (!length)
                continue;
            const tick ticks = waited_in(&reader, segment);
            waiting += ticks;
            group_of[segment] = add_visit(grouping, location, activity_of[segment], length - ticks);
        } while (++segment < last && reader.times[segment] < cursor.end);
        waited[period] += waiting;
        end_period(grouping, period);
    }
    waited[period_from(visits, &cursor, reader.times[last])] += waited_in(&reader, last);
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
    add_group(&grouping, 0, UNRECORDED, 0);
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
    TABLE_FREE(&grouping.sums);
    TABLE_FREE(&grouping.sampled_ticks);
    TABLE_FREE(&grouping.visited);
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
