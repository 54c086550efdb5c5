#include "analyzer/load/sampled_visits.h"

#include "analyzer/support/sort.h"
#include "common/min_max.h"

enum { COSTS_OF_LONG_VISIT = 10, NEARBY_SEGMENTS = 256 };

/* The chance of each is as its length, as it is for a sample. Without any, the sample stays. */
static uint32_t choose_visit(const struct trace *trace, const struct timeline *timeline, uint32_t own,
                             tick cost)
{
    const tick own_length = length_of(trace, own);
    const uint32_t first = own - (uint32_t)min_u64(own - timeline->first, NEARBY_SEGMENTS),
                   end = (uint32_t)min_u64((uint64_t)own + NEARBY_SEGMENTS, timeline->last);
    uint32_t chosen = own;
    tick sum = 0;
    for (uint32_t segment = first; segment < end; segment++) {
        if (trace->activity_of.at[segment] != trace->activity_of.at[own] || segment == own)
            continue;
        const tick length = length_of(trace, segment);
        if (!length || length > own_length || length + cost < own_length)
            continue;
        sum += length;
        chosen = hash_mix(hash_mix(trace->times.at[own] + sum)) % sum < length ? segment : chosen;
    }
    return chosen;
}

static uint64_t offset_of(const void *sample, const void *context)
{
    (void)context;
    return ((const struct placed_sample *)sample)->offset;
}

void sort_samples(struct trace *trace, const struct timeline *timeline)
{
    const size_t count = timeline->end_sample - timeline->first_sample;
    if (count < 2)
        return;
    SORT(trace->samples.all.at + timeline->first_sample, count, offset_of, NULL);
    SORT(trace->samples.all.at + timeline->first_sample, count, leading_u32, NULL);
}

void spread_samples_of_short_visits(struct trace *trace)
{
    if (!trace->samples.rate || trace->measures.is_profile)
        return;
    const tick cost = ticks_of(trace, MOST_SAMPLE_COST);
    TABLE_EACH (timeline, &trace->timelines) {
        for (size_t i = timeline->first_sample; i < timeline->end_sample; i++) {
            struct placed_sample *sample = &trace->samples.all.at[i];
            const uint32_t own = sample->segment;
            if (sample->reason != REASON_WORK || sample->flags || own >= timeline->last ||
                !is_computation_at(trace, own) || length_of(trace, own) > COSTS_OF_LONG_VISIT * cost)
                continue;
            sample->segment = choose_visit(trace, timeline, own, cost);
            sample->offset =
                sample->offset * length_of(trace, sample->segment) / max_u64(length_of(trace, own), 1);
        }
        sort_samples(trace, timeline);
    }
}
