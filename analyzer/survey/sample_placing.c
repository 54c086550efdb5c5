/* A survey's samples are of the whole run, and few fall into its bursts. A long segment has enough of its
 * own, which are stretched with it. The short ones get the samples from the time that their burst stands for,
 * each in a segment whose function was on its stack, and that is about as long as its own was. */
#include "analyzer/load/sampled_visits.h"
#include "analyzer/support/sort.h"
#include "analyzer/survey/survey.h"

/* Differences of two lengths, as shares of the longer one. */
#define NEAR_ENOUGH 0.15
#define UNLIKE 0.75

enum { TRIES = 64, SAMPLES_OF_LONG_SEGMENT = 4 };

struct placing {
    struct trace *trace;
    tick long_segment, shortest_stall, sample_cost;
    uint32_t location;
    TABLE(tick) stalls; /* a time within each of its short segments that is a stall, and in a burst */
};

/* The best place so far for a sample. */
struct fit {
    tick time; /* 0 for none */
    uint32_t segment;
    double misfit;
};

static bool is_short_work(const struct placing *placing, uint32_t segment)
{
    return is_computation_at(placing->trace, segment) &&
           length_of(placing->trace, segment) < placing->long_segment;
}

static bool shows_work(const struct placed_sample *sample)
{
    return sample->reason == REASON_WORK || sample->reason == REASON_KERNEL;
}

/* A sample within MPI has no stack of its own. Only a stall shows by its length that it may have held I/O or
 * sleep, and preemption belongs to no function. */
static bool is_movable(const struct placing *placing, const struct placed_sample *sample)
{
    return sample->context != ID_NONE && sample->reason != REASON_PREEMPTED &&
           (shows_work(sample) || sample->stretch >= placing->shortest_stall);
}

/* The stretch's function must be on the stack, and where lines tell, between the two calls. */
static bool may_lie_in(const struct trace *trace, uint32_t context, uint32_t segment)
{
    const struct definitions *definitions = &trace->definitions;
    const struct activity *activity = activity_at(trace, segment);
    if (activity->path == ROOT_PATH)
        return true;
    const uint32_t name = trace->activities.paths.at[activity->path].name;
    while (context != ID_NONE &&
           definitions->regions.at[definitions->contexts.at[context].region].name != name)
        context = definitions->contexts.at[context].parent;
    if (context == ID_NONE)
        return false;
    const struct context *frame = &definitions->contexts.at[context];
    const struct source_line from = activity->source, to = activity->source_end;
    if (frame->file == NO_TEXT || frame->file != from.file || frame->file != to.file)
        return true;
    return from.line < to.line ? from.line <= frame->line && frame->line <= to.line
                               : from.line <= frame->line || frame->line <= to.line;
}

/* NULL between the bursts. */
static const struct burst *burst_at(const struct survey_facts *facts, tick time)
{
    const struct burst *burst = burst_after(facts, time);
    return burst <= TABLE_LAST(&facts->bursts) && burst->from <= time ? burst : NULL;
}

static uint64_t new_end_of(const void *burst, const void *context)
{
    (void)context;
    return ((const struct burst *)burst)->new_to;
}

/* From 0 to 1. */
static double misfit_of(const struct placing *placing, const struct placed_sample *sample, uint32_t segment)
{
    const tick length = length_of(placing->trace, segment),
               shortest = sample->stretch - earlier(sample->stretch, placing->sample_cost);
    if (sample->stretch && sample->stretch < LONGEST_KNOWN_STRETCH && length > sample->stretch)
        return 1 - (double)sample->stretch / (double)length;
    return length < shortest ? 1 - (double)length / (double)shortest : 0;
}

static void try_place(const struct placing *placing, const struct placed_sample *sample, tick time,
                      struct fit *best)
{
    const struct trace *trace = placing->trace;
    const uint32_t segment =
        segment_at(trace, placing->location, time, timeline_of(trace, placing->location)->first);
    if (!is_short_work(placing, segment) || !may_lie_in(trace, sample->context, segment))
        return;
    const double misfit = misfit_of(placing, sample, segment);
    if (misfit < best->misfit)
        *best = (struct fit){time, segment, misfit};
}

static void try_bursts_nearby(const struct placing *placing, const struct placed_sample *sample, tick time,
                              struct fit *best)
{
    const struct survey_facts *facts = &placing->trace->survey;
    const size_t index = COUNT_UP_TO(facts->bursts.at, facts->bursts.count, time, new_end_of, NULL);
    uint64_t chance = time;
    for (size_t i = 0; index < facts->bursts.count && i < TRIES && best->misfit > NEAR_ENOUGH; i++) {
        /* The later tries are in the neighbouring bursts. */
        const size_t other = index + i / (TRIES / 2) * (i % 2 ? 1 : SIZE_MAX);
        const struct burst *burst = &facts->bursts.at[other < facts->bursts.count ? other : index];
        chance = hash_mix(chance + i);
        try_place(placing, sample, burst->from + chance % (burst->to - burst->from), best);
    }
}

/* Few bursts have one, so the nearest may be far away. */
static void try_stalls(const struct placing *placing, const struct placed_sample *sample, tick time,
                       struct fit *best)
{
    const size_t count = placing->stalls.count;
    const size_t next = COUNT_UP_TO(placing->stalls.at, count, time, leading_u64, NULL);
    for (size_t i = 0; i < TRIES && best->misfit > NEAR_ENOUGH; i++) {
        const size_t index = i % 2 ? next - (i + 1) / 2 : next + i / 2;
        if (index < count)
            try_place(placing, sample, placing->stalls.at[index], best);
    }
}

/* Returns the recorded time that it now has, or 0 if nothing fits. */
static tick move_into_burst(const struct placing *placing, struct placed_sample *sample, tick time)
{
    /* Any segment may hold work. */
    struct fit best = {.segment = sample->segment, .misfit = shows_work(sample) ? 2 : UNLIKE};
    try_bursts_nearby(placing, sample, time, &best);
    if (sample->stretch >= placing->shortest_stall)
        try_stalls(placing, sample, time, &best);
    sample->segment = best.segment;
    return best.time;
}

/* In a long run the samples were thinned out, and each stands for many periods. */
static tick long_segment_of(const struct trace *trace, const struct timeline *timeline)
{
    double ticks = (double)ticks_of(trace, 1 / (double)trace->samples.rate), count = 1;
    for (size_t i = timeline->first_sample; i < timeline->end_sample; i++)
        if (trace->samples.all.at[i].context != ID_NONE) {
            ticks += (double)trace->samples.all.at[i].ticks;
            count++;
        }
    const double length = SAMPLES_OF_LONG_SEGMENT * ticks / count;
    return length < LONGEST_KNOWN_STRETCH ? (tick)length : UINT64_MAX;
}

static void list_stalls(struct placing *placing)
{
    const struct trace *trace = placing->trace;
    const struct timeline *timeline = timeline_of(trace, placing->location);
    placing->stalls.count = 0;
    for (uint32_t segment = timeline->first; segment < timeline->last; segment++) {
        if (!is_short_work(placing, segment) || length_of(trace, segment) < placing->shortest_stall)
            continue;
        const tick middle = trace->times.at[segment] + length_of(trace, segment) / 2;
        if (burst_at(&trace->survey, middle))
            TABLE_PUSH(&placing->stalls, middle);
    }
}

/* Returns what its ticks are multiplied by; 0 drops it. */
static double place_sample(const struct placing *placing, struct placed_sample *sample)
{
    const struct trace *trace = placing->trace;
    const struct survey_facts *facts = &trace->survey;
    tick time = sample_time(trace, sample);
    const struct burst *burst = burst_at(facts, time);
    const bool is_inside = burst != NULL;
    double factor = time >= facts->end ? 1 : is_inside ? factor_of(burst) : 0;
    if (time < facts->end && is_movable(placing, sample) &&
        (is_inside || sample->stretch < placing->long_segment)) {
        time = is_inside ? time : move_into_burst(placing, sample, time);
        if (is_inside ? is_short_work(placing, sample->segment) : time != 0)
            factor = 1;
    }
    if (factor > 0)
        sample->offset = time_in_run(facts, time) - time_in_run(facts, trace->times.at[sample->segment]);
    sample->ticks = (tick)(factor * (double)sample->ticks);
    return factor;
}

void place_samples(struct trace *trace)
{
    if (!trace->samples.rate)
        return;
    struct placing placing = {.trace = trace,
                              .shortest_stall = ticks_of(trace, SHORTEST_STALL),
                              .sample_cost = ticks_of(trace, MOST_SAMPLE_COST)};
    struct placed_sample *samples = trace->samples.all.at;
    size_t kept = 0;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        struct timeline *timeline = &trace->timelines.at[location - trace->first_location];
        const size_t first = kept;
        placing.location = location;
        placing.long_segment = long_segment_of(trace, timeline);
        list_stalls(&placing);
        for (size_t i = timeline->first_sample; i < timeline->end_sample; i++)
            if (place_sample(&placing, &samples[i]) > 0)
                samples[kept++] = samples[i];
        timeline->first_sample = first;
        timeline->end_sample = kept;
        sort_samples(trace, timeline);
    }
    trace->samples.all.count = kept;
    TABLE_FREE(&placing.stalls);
    /* A file's totals are of the whole run as they are, so they only need a time that counts. */
    TABLE_EACH (use, &trace->samples.files) {
        const tick time = sample_time(trace, &use->sample);
        const struct burst *burst = burst_after(&trace->survey, time);
        const tick place = time >= trace->survey.end                    ? time
                           : burst <= TABLE_LAST(&trace->survey.bursts) ? later(time, burst->from)
                                                                        : burst[-1].from;
        use->sample.segment =
            segment_at(trace, use->location, place, timeline_of(trace, use->location)->first);
        use->sample.offset =
            time_in_run(&trace->survey, place) -
            time_in_run(&trace->survey, earlier(trace->times.at[use->sample.segment], place));
    }
}
