#include "analyzer/profile/profile.h"

#include "analyzer/support/parallel.h"
#include "common/min_max.h"

#include <string.h>

struct activity_sum {
    tick time;
    uint64_t visits;
};

/* By activity, with a list of those that have visits. */
struct activity_sums {
    TABLE(struct activity_sum) of;
    id_table listed;
};

struct rank_profile {
    struct activity_sums rank, part; /* the second is of some segments of one thread */
    size_t next_total;
    TABLE(uint64_t) ranks_with; /* by activity, over all ranks so far */
};

struct thread_sums {
    bool is_main;
    tick mpi, useful, in_device_calls;
};

static inline void add_visits(struct activity_sums *sums, uint32_t activity, tick ticks, uint64_t visits)
{
    struct activity_sum *sum = &sums->of.at[activity];
    if (!sum->visits)
        TABLE_PUSH(&sums->listed, activity);
    sum->time += ticks;
    sum->visits += visits;
}

static void add_segments(struct activity_sums *part, const struct trace *trace,
                         const struct selection *selection, uint32_t first, uint32_t stop)
{
    const tick *times = trace->times.at;
    const uint32_t *activity_of = trace->activity_of.at;
    const tick begin = selection->begin, end = selection->end;
    for (uint32_t segment = first; segment < stop; segment++) {
        const tick from = times[segment], to = times[segment + 1];
        if (from <= end && (to > begin || from >= begin) && activity_of[segment] > DAMAGED &&
            activity_of[segment] != SUMMED)
            add_visits(part, activity_of[segment], overlap(from, to, begin, end), 1);
    }
}

static void book_part(struct profile *profile, struct rank_profile *own, struct thread_sums *sums,
                      const struct trace *trace, bool in_run)
{
    TABLE_EACH (activity, &own->part.listed) {
        const struct activity_sum sum = own->part.of.at[*activity];
        own->part.of.at[*activity] = (struct activity_sum){0};
        add_visits(&own->rank, *activity, sum.time, sum.visits);
        const enum activity_kind kind = trace->activities.all.at[*activity].kind;
        if (kind == ACTIVITY_CALL)
            sums->mpi += sum.time;
        else if (kind != ACTIVITY_IDLE && in_run)
            sums->useful += sum.time;
        if (kind == ACTIVITY_DEVICE_CALL && in_run)
            sums->in_device_calls += sum.time;
        if (sums->is_main)
            profile->main_time.at[*activity] += sum.time;
    }
    own->part.listed.count = 0;
}

static void add_thread(struct profile *profile, struct rank_profile *own, const struct graph *graph,
                       const struct selection *selection, uint32_t location)
{
    const struct trace *trace = graph->trace;
    const struct timeline *timeline = timeline_of(trace, location);
    const tick begin = selection->begin;
    const tick end = selection->end;
    const bool is_main = is_main_thread(trace, location);
    const uint32_t run_end = timeline->finalize ? timeline->finalize : timeline->last;
    struct thread_sums sums = {.is_main = is_main};
    add_segments(&own->part, trace, selection, timeline->first, run_end);
    for (const struct activity_total *total;
         own->next_total < trace->measures.totals.count &&
         (total = &trace->measures.totals.at[own->next_total])->location <= location;
         own->next_total++)
        if (total->location == location)
            add_visits(&own->part, total->activity, total->ticks, 1);
    book_part(profile, own, &sums, trace, true);
    add_segments(&own->part, trace, selection, run_end, timeline->last);
    book_part(profile, own, &sums, trace, false);
    const tick mpi = sums.mpi, useful = sums.useful;
    if (is_stream(trace, location))
        return;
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
    profile->useful_in_device_calls += sums.in_device_calls;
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
    TABLE_EACH (activity, &own->rank.listed) {
        const tick ticks = own->rank.of.at[*activity].time;
        profile->time.at[*activity] += ticks;
        profile->visits.at[*activity] += own->rank.of.at[*activity].visits;
        profile->least.at[*activity] = min_u64(profile->least.at[*activity], ticks);
        profile->most.at[*activity] = max_u64(profile->most.at[*activity], ticks);
        sums_add(&profile->by_bin, *activity, rank / selection->bin_ranks, whole_ticks(ticks), 1);
        own->ranks_with.at[*activity]++;
        own->rank.of.at[*activity] = (struct activity_sum){0};
    }
    own->rank.listed.count = 0;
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
    profile->useful_in_device_calls = all_reduce_one(REDUCE_SUM, profile->useful_in_device_calls);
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
    TABLE_ZEROS(&own.rank.of, count);
    TABLE_ZEROS(&own.part.of, count);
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
    TABLE_FREE(&own.rank.of);
    TABLE_FREE(&own.part.of);
    TABLE_FREE(&own.rank.listed);
    TABLE_FREE(&own.part.listed);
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
