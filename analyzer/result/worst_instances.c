/* Each pattern's longest instances, with a little of the two timelines around them. */
#include "analyzer/result/pictures.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/tree.h"
#include "common/min_max.h"

enum { SLICES_BEFORE = 30, SLICES_AFTER = 6 };
enum role_in_wait { WAITING, AWAITED };

struct slice {
    uint32_t instance; /* an index into the table of all patterns' worst */
    enum role_in_wait side;
    uint32_t activity;
    uint32_t is_site; /* the call that waited, or that was awaited */
    tick begin, end;
};

typedef TABLE(struct slice) slice_table;

struct all_worst {
    struct worst_wait of[PATTERN_COUNT][WORST_INSTANCES];
};

static void agree_on_worst(const struct tally *tally, struct all_worst *worst)
{
    for (size_t id = 0; id < PATTERN_COUNT; id++)
        memcpy(worst->of[id], tally->patterns[id].worst, sizeof worst->of[id]);
    byte_table others = {0};
    for (uint32_t child = 0; receive_from_child(&child, &others); others.count = 0) {
        const struct worst_wait *candidates = (const struct worst_wait *)others.at;
        for (size_t i = 0; i < others.count / sizeof *candidates; i++)
            if (candidates[i].ticks)
                rank_among_worst(worst->of[candidates[i].wait.pattern], &candidates[i]);
    }
    TABLE_FREE(&others);
    send_to_parent(worst, sizeof *worst);
    broadcast_from_root(worst, sizeof *worst);
}

static void cut_slices(const struct trace *trace, const struct worst_wait *worst, struct slice slice,
                       slice_table *slices)
{
    const uint32_t location = slice.side == AWAITED ? worst->wait.late_location : worst->location;
    if (!is_owned(trace, location))
        return;
    const struct timeline *timeline = timeline_of(trace, location);
    uint32_t site = slice.side == AWAITED ? worst->wait.late_segment : worst->wait.segment;
    /* What was awaited may be the end of a call. */
    if (site == timeline->last || is_on_stream(activity_at(trace, site)) ||
        (activity_at(trace, site)->role == ROLE_USER && is_call(trace, site - 1)))
        site--;
    const tick margin = (worst->wait.to - worst->wait.from) / 2 + 1;
    const tick from = worst->wait.from - earlier(worst->wait.from, margin);
    const tick to = worst->wait.to + margin;
    const uint32_t end = site + (uint32_t)min_u64(SLICES_AFTER, timeline->last - site);
    for (uint32_t segment = site - (uint32_t)min_u64(SLICES_BEFORE, site - timeline->first); segment < end;
         segment++) {
        slice.activity = trace->activity_of.at[segment];
        slice.is_site = segment == site;
        slice.begin = later(trace->times.at[segment], from);
        slice.end = earlier(trace->times.at[segment + 1], to);
        if (slice.begin < slice.end || slice.is_site)
            TABLE_PUSH(slices, slice);
    }
}

static struct saved_instance instance_value(struct result *result, const struct worst_wait *worst,
                                            uint32_t instance, const struct slice *slices, size_t count)
{
    const struct trace *trace = result->trace;
    struct saved_slice_list lists[2] = {0};
    uint32_t sites[2] = {UNRECORDED, UNRECORDED};
    for (const struct slice *slice = slices; slice < slices + count; slice++) {
        if (slice->instance != instance)
            continue;
        sites[slice->side] = slice->is_site ? slice->activity : sites[slice->side];
        struct saved_slice shown = {0};
        SET(&shown, name, activity_name(result, slice->activity));
        SET(&shown, mpi, trace->activities.all.at[slice->activity].role != ROLE_USER);
        SET(&shown, begin, moment_value(result, slice->begin));
        SET(&shown, end, moment_value(result, later(slice->begin, slice->end)));
        APPEND(result->pool, &lists[slice->side], shown);
    }
    struct saved_instance value = {.site = site_value(result, sites[WAITING])};
    SET(&value.site, seconds, seconds_value(result, (double)worst->ticks));
    SET(&value, time, moment_value(result, later(worst->wait.from, result->selection->from)));
    SET(&value, late_time, moment_value(result, worst->wait.to));
    SET(&value, late_site, site_value(result, sites[AWAITED]));
    SET(&value, rank, rank_of(trace, worst->location));
    SET(&value, late_rank, rank_of(trace, worst->wait.late_location));
    if (has_threads_or_streams(trace)) {
        SET(&value, thread, thread_number(trace, worst->location));
        SET(&value, late_thread, thread_number(trace, worst->wait.late_location));
    }
    for (enum role_in_wait side = WAITING; side <= AWAITED; side++) {
        struct saved_timeline row = {0};
        SET(&row, rank, side == AWAITED ? value.late_rank : value.rank);
        if (has_threads_or_streams(trace))
            SET(&row, thread, side == AWAITED ? value.late_thread : value.thread);
        SET(&row, slices, lists[side]);
        APPEND(result->pool, PUT(&value, timeline), row);
    }
    return value;
}

void gather_worst_instances(struct result *result, struct saved_instance_list lists[PATTERN_COUNT])
{
    struct all_worst worst;
    agree_on_worst(&result->replay->tally, &worst);
    slice_table own = {0};
    for (uint32_t i = 0; i < PATTERN_COUNT * WORST_INSTANCES; i++) {
        const struct worst_wait *instance = &worst.of[i / WORST_INSTANCES][i % WORST_INSTANCES];
        for (enum role_in_wait side = WAITING; instance->ticks && side <= AWAITED; side++)
            cut_slices(result->trace, instance, (struct slice){.instance = i, .side = side}, &own);
    }
    byte_table slices = {0};
    gather_bytes(own.at, own.count * sizeof *own.at, &slices);

    for (uint32_t id = 0; is_root_process() && id < PATTERN_COUNT; id++)
        for (uint32_t place = 0; place < WORST_INSTANCES && worst.of[id][place].ticks; place++)
            APPEND(result->pool, &lists[id],
                   instance_value(result, &worst.of[id][place], id * WORST_INSTANCES + place,
                                  (const struct slice *)slices.at, slices.count / sizeof(struct slice)));
    TABLE_FREE(&own);
    TABLE_FREE(&slices);
}
