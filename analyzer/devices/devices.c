#include "analyzer/devices/devices.h"

#include "analyzer/causes/usage.h"
#include "analyzer/support/parallel.h"
#include "common/min_max.h"

struct examination {
    struct devices *devices;
    const struct graph *graph;
    const struct trace *trace;
    const struct selection *selection;
    struct usage usage;
    uint32_t rank;
};

/* The union of intervals that come by their starts. */
struct cover {
    tick end, ticks;
};

bool uses_devices(const struct trace *trace)
{
    TABLE_EACH (activity, &trace->activities.all)
        if (activity->kind == ACTIVITY_DEVICE_CALL || is_device_work(activity))
            return true;
    return false;
}

static tick selected(const struct examination *examination, tick from, tick to)
{
    return overlap(from, to, examination->selection->begin, examination->selection->end);
}

static void add_to_cover(const struct examination *examination, struct cover *cover, uint32_t segment)
{
    const tick *times = examination->trace->times.at;
    cover->ticks += selected(examination, later(cover->end, times[segment]), times[segment + 1]);
    cover->end = later(cover->end, times[segment + 1]);
}

static void add_facts(struct examination *examination, const struct device_work *work)
{
    const struct trace *trace = examination->trace;
    const tick begin = trace->times.at[work->segment], end = trace->times.at[work->segment + 1];
    uint64_t *facts =
        &examination->devices->work.at[(size_t)trace->activity_of.at[work->segment] * WORK_FACTS];
    examination->devices->busy.at[location_of(trace, examination->rank, work->segment)] +=
        selected(examination, begin, end);
    facts[WORK_BYTES] += selected(examination, begin, end + 1) ? work->bytes : 0;
    if (activity_at(trace, work->launch)->kind != ACTIVITY_DEVICE_CALL)
        return;
    const tick waited = waited_until(examination->graph, work->launch);
    facts[WORK_LAUNCHING] += selected(examination, waited, trace->times.at[work->launch + 1]);
    facts[WORK_BLOCKING] += selected(examination, begin, earlier(end, waited));
}

/* The device had nothing to do from `since` until this work. */
static void add_idleness(struct examination *examination, const struct device_work *work, tick since)
{
    const struct trace *trace = examination->trace;
    if (activity_at(trace, work->segment - 1)->kind != ACTIVITY_STREAM_IDLE)
        return;
    examination->devices->sums[DEVICE_IDLE] += selected(examination, since, trace->times.at[work->segment]);
    if (!work->launch)
        return;
    const uint32_t thread = location_of(trace, examination->rank, work->launch);
    const tick to = earlier(earlier(trace->times.at[work->launch], trace->times.at[work->segment]),
                            examination->selection->end);
    usage_add(&examination->usage, thread, later(since, examination->selection->begin), to,
              segment_at(trace, thread, to, work->launch));
}

static void book_starving(struct examination *examination)
{
    struct usage *usage = &examination->usage;
    TABLE_EACH (activity, &usage->activities)
        if (usage->ticks.at[*activity])
            sums_add(&examination->devices->starved, *activity, examination->rank,
                     whole_ticks(usage->ticks.at[*activity]), 0);
    examination->devices->sums[IDLE_IN_WAITING] += usage->waiting;
    usage_clear(usage);
}

static void examine_work(struct examination *examination, size_t first, size_t end)
{
    const struct trace *trace = examination->trace;
    struct devices *devices = examination->devices;
    struct cover kernels = {0}, active = {0};
    for (size_t i = first; i < end; i++) {
        const struct device_work *work = &trace->device_work.at[i];
        if (i > first && active.end < trace->times.at[work->segment])
            add_idleness(examination, work, active.end);
        add_to_cover(examination, &active, work->segment);
        if (activity_at(trace, work->segment)->kind == ACTIVITY_KERNEL)
            add_to_cover(examination, &kernels, work->segment);
        add_facts(examination, work);
    }
    book_starving(examination);
    devices->sums[DEVICE_RANKS] += first < end;
    devices->sums[DEVICE_KERNELS] += kernels.ticks;
    devices->most_kernels = max_u64(devices->most_kernels, kernels.ticks);
    devices->most_active = max_u64(devices->most_active, active.ticks);
}

static void add_blocking_calls(struct examination *examination)
{
    const struct trace *trace = examination->trace;
    const struct rank *rank = &trace->definitions.ranks.at[examination->rank];
    const tick *times = trace->times.at;
    for (uint32_t segment = timeline_of(trace, rank->first_location)->first;
         segment < timeline_of(trace, rank->first_stream - 1)->last; segment++) {
        const struct activity *call = activity_at(trace, segment);
        if (call->kind == ACTIVITY_DEVICE_CALL && !role_blocks_on_device(call->role) &&
            waited_until(examination->graph, segment) > times[segment])
            examination->devices->sums[HOST_BLOCKING] +=
                selected(examination, times[segment], times[segment + 1]);
    }
}

void devices_examine(struct devices *devices, const struct graph *graph, const struct selection *selection)
{
    const struct trace *trace = graph->trace;
    struct examination examination = {devices, graph, trace, selection, .rank = trace->first_rank};
    usage_start(&examination.usage, graph);
    TABLE_ZEROS(&devices->work, trace->activities.all.count * WORK_FACTS);
    TABLE_ZEROS(&devices->busy, trace->definitions.locations.count);
    for (size_t first = 0, end = 0; examination.rank < trace->end_rank; examination.rank++, first = end) {
        const uint32_t last =
            timeline_of(trace, trace->definitions.ranks.at[examination.rank].end_location - 1)->last;
        while (end < trace->device_work.count && trace->device_work.at[end].segment < last)
            end++;
        if (!selection->ranks.at[examination.rank])
            continue;
        examine_work(&examination, first, end);
        add_blocking_calls(&examination);
    }
    usage_free(&examination.usage);
    all_reduce(REDUCE_SUM, devices->sums, DEVICE_SUMS);
    all_reduce(REDUCE_SUM, devices->work.at, devices->work.count);
    all_reduce(REDUCE_SUM, devices->busy.at, devices->busy.count);
    devices->most_kernels = all_reduce_one(REDUCE_MAX, devices->most_kernels);
    devices->most_active = all_reduce_one(REDUCE_MAX, devices->most_active);
    sums_gather(&devices->starved);
}

void devices_free(struct devices *devices)
{
    TABLE_FREE(&devices->work);
    TABLE_FREE(&devices->busy);
    sums_free(&devices->starved);
}
