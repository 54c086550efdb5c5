#include "analyzer/export/slices.h"

#include "analyzer/chains/pieces.h"
#include "analyzer/support/sort.h"

struct cutter {
    const struct trace *trace;
    slice_table *slices;
    TABLE(size_t) open; /* functions, the outermost first */
    id_table path;      /* of the current segment, the innermost first */
    piece_table pieces;
};

/* Only the calls were seen, so a function is taken to run on as long as they all lie below it. */
static void follow_path(struct cutter *cutter, uint32_t path, tick begin, tick end)
{
    cutter->path.count = 0;
    for (; path != ROOT_PATH; path = cutter->trace->activities.paths.at[path].parent)
        TABLE_PUSH(&cutter->path, path);
    size_t depth = 0;
    for (; cutter->path.count; depth++) {
        const uint32_t function = cutter->path.at[--cutter->path.count];
        if (depth >= cutter->open.count || cutter->slices->at[cutter->open.at[depth]].subject != function) {
            cutter->open.count = depth;
            TABLE_PUSH(&cutter->open, cutter->slices->count);
            TABLE_PUSH(cutter->slices, (struct slice){SLICE_FUNCTION, function, begin, .end = end});
        }
        cutter->slices->at[cutter->open.at[depth]].end = end;
    }
    cutter->open.count = depth;
}

static void add_segment(struct cutter *cutter, uint32_t id, tick begin, tick end)
{
    const struct activity *activity = &cutter->trace->activities.all.at[id];
    if (activity->kind == ACTIVITY_REGION || activity->kind == ACTIVITY_BETWEEN) {
        follow_path(cutter, activity->path, begin, end);
        return;
    }
    if (activity->kind == ACTIVITY_STREAM_IDLE)
        return;
    if (is_device_work(activity))
        follow_path(cutter, ROOT_PATH, begin, end);
    else if (activity->kind == ACTIVITY_FLUSH && cutter->open.count)
        follow_path(cutter, cutter->slices->at[*TABLE_LAST(&cutter->open)].subject, begin, end);
    else
        follow_path(cutter, cutter->trace->activities.paths.at[activity->path].parent, begin, end);
    if (activity->kind != ACTIVITY_UNKNOWN || begin < end)
        TABLE_PUSH(cutter->slices, (struct slice){SLICE_ACTIVITY, id, begin, .end = end});
}

static void add_samples(struct cutter *cutter, struct piece_reader reader)
{
    cutter->pieces.count = 0;
    cut_slices_of(reader, 0, &cutter->pieces);
    TABLE_EACH (piece, &cutter->pieces)
        if (piece->reason != NOT_SAMPLED)
            TABLE_PUSH(cutter->slices, (struct slice){SLICE_SAMPLES, piece->context, piece->begin, piece->end,
                                                      piece->reason});
}

static uint64_t begin_of(const void *slice, const void *context)
{
    (void)context;
    return ((const struct slice *)slice)->begin;
}

void cut_slices(slice_table *slices, const struct graph *graph, const struct selection *selection,
                uint32_t location)
{
    const struct trace *trace = graph->trace;
    const struct timeline *timeline = timeline_of(trace, location);
    const tick from = selection->from;
    const tick to = selection->to;
    struct cutter cutter = {.trace = trace, .slices = slices};
    slices->count = 0;
    size_t wait = span_of(graph, location)->first_wait, sample = timeline->first_sample;
    for (uint32_t segment = timeline->first; segment < timeline->last; segment++) {
        const tick *times = &trace->times.at[segment];
        if (times[0] < to && (times[1] > from || times[0] >= from))
            add_segment(&cutter, trace->activity_of.at[segment], later(times[0], from),
                        earlier(times[1], to));
        const size_t first_inside = slices->count;
        for (; wait < graph->waits.count && graph->waits.at[wait].segment == segment; wait++) {
            const struct slice slice = {SLICE_WAIT, (uint32_t)wait, later(graph->waits.at[wait].from, from),
                                        .end = earlier(graph->waits.at[wait].to, to)};
            if (slice.begin < slice.end && counts_as_waiting(&graph->waits.at[wait]))
                TABLE_PUSH(slices, slice);
        }
        while (sample < timeline->end_sample && trace->samples.all.at[sample].segment < segment)
            sample++;
        if (sample == timeline->end_sample || trace->samples.all.at[sample].segment != segment)
            continue;
        add_samples(&cutter, read_pieces(graph, location, later(times[0], from), earlier(times[1], to)));
        if (first_inside < slices->count)
            SORT(slices->at + first_inside, slices->count - first_inside, begin_of, NULL);
    }
    TABLE_FREE(&cutter.open);
    TABLE_FREE(&cutter.path);
    TABLE_FREE(&cutter.pieces);
}
