/* A survey's samples are of the whole run, and few fall into its bursts. A long segment has enough of its
 * own, which are stretched with it. The short ones get the samples of work from the time that their burst
 * stands for, each in a segment whose function was on its stack, and that is about as long as its own was. */
#include "analyzer/load/sampled_visits.h"
#include "analyzer/support/sort.h"
#include "analyzer/survey/survey.h"

#define NEAR_ENOUGH 0.15 /* of the longer one */

enum { TRIES = 64, PERIODS_OF_LONG_SEGMENT = 4 };

struct placing {
    struct trace *trace;
    tick long_segment, sample_cost;
};

static bool is_short_work(const struct placing *placing, uint32_t segment)
{
    return is_computation_at(placing->trace, segment) &&
           length_of(placing->trace, segment) < placing->long_segment;
}

/* A sample within MPI has no stack of its own. */
static bool shows_work(const struct placed_sample *sample)
{
    return sample->context != ID_NONE && (sample->reason == REASON_WORK || sample->reason == REASON_KERNEL);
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
    if (sample->stretch && length > sample->stretch)
        return 1 - (double)sample->stretch / (double)length;
    return length < shortest ? 1 - (double)length / (double)shortest : 0;
}

/* Returns the recorded time that it now has, or 0 if nothing fits. */
static tick move_into_burst(const struct placing *placing, uint32_t location, struct placed_sample *sample,
                            tick time)
{
    const struct trace *trace = placing->trace;
    const struct survey_facts *facts = &trace->survey;
    const size_t index = COUNT_UP_TO(facts->bursts.at, facts->bursts.count, time, new_end_of, NULL);
    uint64_t chance = time;
    tick best = 0;
    double least = 2;
    for (size_t i = 0; index < facts->bursts.count && i < TRIES && least > NEAR_ENOUGH; i++) {
        /* The later tries are in the neighbouring bursts. */
        const size_t other = index + i / (TRIES / 2) * (i % 2 ? 1 : SIZE_MAX);
        const struct burst *burst = &facts->bursts.at[other < facts->bursts.count ? other : index];
        chance = hash_mix(chance + i);
        const tick place = burst->from + chance % (burst->to - burst->from);
        const uint32_t segment = segment_at(trace, location, place, timeline_of(trace, location)->first);
        if (is_short_work(placing, segment) && may_lie_in(trace, sample->context, segment) &&
            misfit_of(placing, sample, segment) < least) {
            least = misfit_of(placing, sample, segment);
            sample->segment = segment;
            best = place;
        }
    }
    return best;
}

/* Returns what its ticks are multiplied by; 0 drops it. */
static double place_sample(const struct placing *placing, uint32_t location, struct placed_sample *sample)
{
    const struct trace *trace = placing->trace;
    const struct survey_facts *facts = &trace->survey;
    tick time = sample_time(trace, sample);
    const struct burst *burst = burst_after(facts, time);
    const bool is_inside = burst <= TABLE_LAST(&facts->bursts) && burst->from <= time;
    double factor = time >= facts->end ? 1 : is_inside ? factor_of(burst) : 0;
    if (time < facts->end && shows_work(sample) && (is_inside || sample->stretch < placing->long_segment)) {
        time = is_inside ? time : move_into_burst(placing, location, sample, time);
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
    const struct placing placing = {
        trace, ticks_of(trace, (double)PERIODS_OF_LONG_SEGMENT / (double)trace->samples.rate),
        ticks_of(trace, MOST_SAMPLE_COST)};
    struct placed_sample *samples = trace->samples.all.at;
    size_t kept = 0;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        struct timeline *timeline = &trace->timelines.at[location - trace->first_location];
        const size_t first = kept;
        for (size_t i = timeline->first_sample; i < timeline->end_sample; i++)
            if (place_sample(&placing, location, &samples[i]) > 0)
                samples[kept++] = samples[i];
        timeline->first_sample = first;
        timeline->end_sample = kept;
        sort_samples(trace, timeline);
    }
    trace->samples.all.count = kept;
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
