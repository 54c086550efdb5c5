#include "analyzer/profile/profile.h"

#include "analyzer/support/parallel.h"
#include "common/min_max.h"

#include <string.h>

struct rank_profile {
    TABLE(tick) time;
    TABLE(uint64_t) visits;
    id_table activities;
    size_t next_total;
    TABLE(uint64_t) ranks_with; /* by activity, over all ranks so far */
};

struct thread_sums {
    bool is_main;
    tick mpi, useful;
};

static inline void add_ticks(struct profile *profile, struct rank_profile *own, struct thread_sums *sums,
                             const struct trace *trace, uint32_t activity, tick ticks, bool in_run)
{
    if (!own->visits.at[activity]++)
        TABLE_PUSH(&own->activities, activity);
    own->time.at[activity] += ticks;
    const enum activity_kind kind = trace->activities.all.at[activity].kind;
    if (kind == ACTIVITY_CALL)
        sums->mpi += ticks;
    else if (kind != ACTIVITY_IDLE && in_run)
        sums->useful += ticks;
    if (sums->is_main)
        profile->main_time.at[activity] += ticks;
}

static void add_thread(struct profile *profile, struct rank_profile *own, const struct graph *graph,
                       const struct selection *selection, uint32_t location)
{
    const struct trace *trace = graph->trace;
    const struct timeline *timeline = timeline_of(trace, location);
    const tick *times = trace->times.at;
    const tick begin = selection->begin;
    const tick end = selection->end;
    const bool is_main = is_main_thread(trace, location);
    const uint32_t run_end = timeline->finalize ? timeline->finalize : timeline->last;
    struct thread_sums sums = {.is_main = is_main};
    for (uint32_t segment = timeline->first; segment < timeline->last; segment++) {
        const uint32_t activity = trace->activity_of.at[segment];
        if (times[segment] <= end && (times[segment + 1] > begin || times[segment] >= begin) &&
            activity > DAMAGED && activity != SUMMED)
            add_ticks(profile, own, &sums, trace, activity,
                      overlap(times[segment], times[segment + 1], begin, end), segment < run_end);
    }
    for (const struct activity_total *total;
         own->next_total < trace->measures.totals.count &&
         (total = &trace->measures.totals.at[own->next_total])->location <= location;
         own->next_total++)
        if (total->location == location)
            add_ticks(profile, own, &sums, trace, total->activity, total->ticks, true);
    const tick mpi = sums.mpi, useful = sums.useful;
    profile->mpi += mpi;
    const tick unrecorded = unrecorded_ticks(trace, location, begin, end),
               recorded = end - begin - unrecorded;
    profile->unrecorded_in_threads += unrecorded;
    if (is_main)
        profile->unrecorded.at[rank_of(trace, location)] = unrecorded;
    if ((!mpi && !is_main) || !recorded)
        return;
    profile->recorded += recorded;
    profile->useful += useful;
    profile->most_useful =
        max_u64(profile->most_useful,
                unrecorded ? (tick)((double)useful / (double)recorded * (double)(end - begin)) : useful);
}

static void add_rank(struct profile *profile, struct rank_profile *own, const struct graph *graph,
                     const struct selection *selection, uint32_t rank)
{
    const struct rank *threads = &graph->trace->definitions.ranks.at[rank];
    for (uint32_t location = threads->first_location; location < threads->end_location; location++)
        add_thread(profile, own, graph, selection, location);
    TABLE_EACH (activity, &own->activities) {
        const tick ticks = own->time.at[*activity];
        profile->time.at[*activity] += ticks;
        profile->visits.at[*activity] += own->visits.at[*activity];
        profile->least.at[*activity] = min_u64(profile->least.at[*activity], ticks);
        profile->most.at[*activity] = max_u64(profile->most.at[*activity], ticks);
        sums_add(&profile->by_bin, *activity, rank / selection->bin_ranks, whole_ticks(ticks), 1);
        own->ranks_with.at[*activity]++;
        own->time.at[*activity] = own->visits.at[*activity] = 0;
    }
    own->activities.count = 0;
}

static void add_waiting(struct profile *profile, const struct graph *graph, const struct selection *selection)
{
    const struct trace *trace = graph->trace;
    uint32_t location = trace->first_location;
    TABLE_EACH (wait, &graph->waits) {
        while (timeline_of(trace, location)->last < wait->segment)
            location++;
        if (selection->ranks.at[rank_of(trace, location)])
            profile->waiting.at[trace->activity_of.at[wait->segment]] +=
                overlap(wait->from, wait->to, selection->begin, selection->end);
    }
}

static void combine(struct profile *profile, struct rank_profile *own, const struct graph *graph,
                    const struct selection *selection)
{
    const size_t count = graph->trace->activities.all.count;
    all_reduce(REDUCE_SUM, profile->time.at, count);
    all_reduce(REDUCE_SUM, profile->main_time.at, count);
    all_reduce(REDUCE_SUM, profile->waiting.at, count);
    all_reduce(REDUCE_SUM, profile->visits.at, count);
    all_reduce(REDUCE_SUM, own->ranks_with.at, count);
    all_reduce(REDUCE_MIN, profile->least.at, count);
    all_reduce(REDUCE_MAX, profile->most.at, count);
    for (size_t activity = 0; activity < count; activity++)
        if (own->ranks_with.at[activity] < selection->rank_count)
            profile->least.at[activity] = 0;
    profile->mpi = all_reduce_one(REDUCE_SUM, profile->mpi);
    profile->useful = all_reduce_one(REDUCE_SUM, profile->useful);
    profile->most_useful = all_reduce_one(REDUCE_MAX, profile->most_useful);
    profile->recorded = all_reduce_one(REDUCE_SUM, profile->recorded);
    profile->unrecorded_in_threads = all_reduce_one(REDUCE_SUM, profile->unrecorded_in_threads);
    all_reduce(REDUCE_SUM, profile->unrecorded.at, profile->unrecorded.count);
    sums_gather(&profile->by_bin);
}

void profile_make(struct profile *profile, const struct graph *graph, const struct selection *selection)
{
    const struct trace *trace = graph->trace;
    const size_t count = trace->activities.all.count;
    struct rank_profile own = {0};
    TABLE_ZEROS(&own.time, count);
    TABLE_ZEROS(&own.visits, count);
    TABLE_ZEROS(&own.ranks_with, count);
    TABLE_ZEROS(&profile->unrecorded, trace->definitions.ranks.count);
    TABLE_ZEROS(&profile->time, count);
    TABLE_ZEROS(&profile->main_time, count);
    TABLE_ZEROS(&profile->waiting, count);
    TABLE_ZEROS(&profile->visits, count);
    TABLE_ZEROS(&profile->least, count);
    TABLE_ZEROS(&profile->most, count);
    memset(profile->least.at, 0xff, count * sizeof(uint64_t));

    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        if (selection->ranks.at[rank])
            add_rank(profile, &own, graph, selection, rank);
    add_waiting(profile, graph, selection);
    combine(profile, &own, graph, selection);
    TABLE_FREE(&own.time);
    TABLE_FREE(&own.visits);
    TABLE_FREE(&own.activities);
    TABLE_FREE(&own.ranks_with);
}

void profile_free(struct profile *profile)
{
    TABLE_FREE(&profile->unrecorded);
    TABLE_FREE(&profile->time);
    TABLE_FREE(&profile->main_time);
    TABLE_FREE(&profile->waiting);
    TABLE_FREE(&profile->visits);
    TABLE_FREE(&profile->least);
    TABLE_FREE(&profile->most);
    sums_free(&profile->by_bin);
}
