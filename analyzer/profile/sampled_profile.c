#include "analyzer/profile/sampled_profile.h"

#include "analyzer/support/parallel.h"

/* A profile's samples have no times. */
static bool is_selected(const struct trace *trace, const struct selection *selection, uint32_t location,
                        const struct placed_sample *sample)
{
    const tick time = sample_time(trace, sample);
    return selection->ranks.at[rank_of(trace, location)] &&
           (trace->measures.is_profile || (selection->begin <= time && time < selection->end));
}

static void add_thread(struct sampled_profile *profile, const struct graph *graph,
                       const struct selection *selection, uint32_t location)
{
    const struct trace *trace = graph->trace;
    const struct timeline *timeline = timeline_of(trace, location);
    for (size_t i = timeline->first_sample; i < timeline->end_sample; i++) {
        const struct placed_sample *sample = &trace->samples.all.at[i];
        if (!is_selected(trace, selection, location, sample))
            continue;
        if (sample_context(trace, sample) != ID_NONE && !(sample->flags & SAMPLE_FOR_TEAM))
            profile->of_context.at[sample->context] += sample->ticks;
        if (is_main_thread(trace, location) && !(sample->flags & SAMPLE_OF_OTHER_THREAD) &&
            shows_own_time(graph, sample))
            profile->of_rank.at[sample->reason * trace->definitions.ranks.count + rank_of(trace, location)] +=
                sample->ticks;
    }
}

void sampled_profile_make(struct sampled_profile *profile, const struct graph *graph,
                          const struct selection *selection)
{
    const struct trace *trace = graph->trace;
    if (!trace->samples.rate)
        return;
    TABLE_ZEROS(&profile->of_context, trace->definitions.contexts.count);
    TABLE_ZEROS(&profile->of_rank, SAMPLED_REASONS * trace->definitions.ranks.count);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++)
        add_thread(profile, graph, selection, location);
    TABLE_EACH (use, &trace->samples.files)
        for (size_t figure = 0;
             figure < FILE_FIGURES && is_selected(trace, selection, use->location, &use->sample); figure++)
            sums_add(&profile->files, (uint64_t)use->sample.subject * FILE_FIGURES + figure,
                     rank_of(trace, use->location), 0,
                     figure == FILE_TICKS ? use->sample.ticks : use->counts[figure]);
    all_reduce(REDUCE_SUM, profile->of_context.at, profile->of_context.count);
    all_reduce(REDUCE_SUM, profile->of_rank.at, profile->of_rank.count);
    sums_gather(&profile->files);
}

void sampled_profile_free(struct sampled_profile *profile)
{
    TABLE_FREE(&profile->of_context);
    TABLE_FREE(&profile->of_rank);
    sums_free(&profile->files);
}
