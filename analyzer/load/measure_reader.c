#include "analyzer/load/measure_reader.h"
#include "common/min_max.h"

void measures_start(struct measures *measures, uint32_t ranks, size_t strings)
{
    measures->ranks_per_row = (ranks + MAX_MATRIX_SIDE - 1) / MAX_MATRIX_SIDE;
    measures->side = (ranks + measures->ranks_per_row - 1) / measures->ranks_per_row;
    for (uint32_t rank = 0; rank < ranks; rank++)
        TABLE_PUSH(&measures->row_of_rank, (uint8_t)(rank / measures->ranks_per_row));
    TABLE_ZEROS(&measures->matrix, (size_t)measures->side * measures->side);
    TABLE_ZEROS(&measures->throttled, strings);
}

void measures_free(struct measures *measures)
{
    TABLE_FREE(&measures->totals);
    TABLE_FREE(&measures->gains);
    TABLE_FREE(&measures->transfers);
    TABLE_FREE(&measures->round_trips);
    TABLE_FREE(&measures->throttled);
    TABLE_FREE(&measures->row_of_rank);
    TABLE_FREE(&measures->matrix);
}

/* A reading mostly comes just before the Enter or Leave that ends a segment, at the same time. */
static void add_reading(struct measure_reader *reader, struct timeline_builder *timeline, tick time,
                        uint32_t counter, uint64_t value)
{
    struct trace *trace = timeline->trace;
    const uint32_t last = (uint32_t)trace->times.count - 1;
    __typeof__(*reader->counters) *before = &reader->counters[counter];
    if (before->known && value > before->value)
        TABLE_PUSH(&trace->measures.gains,
                   (struct counter_gain){before->segment < last ? before->segment : last, last, counter,
                                         timeline->rank, value - before->value});
    before->known = true;
    before->value = value;
    before->segment = last + (trace->times.at[last] < time);
}

void read_counters(struct measure_reader *reader, struct timeline_builder *timeline,
                   const struct event *event)
{
    if (event->subject == ID_NONE)
        return;
    builder_reach(timeline, event->time);
    const struct metric *metric = &timeline->trace->definitions.metrics.at[event->subject];
    for (uint32_t i = 0; i < metric->count && i < event->tag; i++)
        if (metric->counters[i] != ID_NONE)
            add_reading(reader, timeline, event->time, metric->counters[i], event->attributes[i]);
}

bool mark_throttled(struct trace *trace, uint32_t region)
{
    if (region != ID_NONE)
        trace->measures.throttled.at[trace->definitions.regions.at[region].name] = 1;
    return region != ID_NONE;
}

struct summing {
    struct timeline_builder *timeline;
    const struct thread_totals *totals;
    id_table frames; /* by place */
    tick left;       /* of the totals' span, which clock offsets may have shortened by a little */
    uint64_t gained[MAX_RECORDED_COUNTERS];
};

static uint32_t counter_of(const struct summing *summing, size_t index)
{
    const uint32_t metric = summing->totals->metrics[index];
    const uint32_t counter =
        metric == ID_NONE ? ID_NONE : summing->timeline->trace->definitions.metrics.at[metric].counters[0];
    return counter < MAX_RECORDED_COUNTERS ? counter : ID_NONE;
}

static void add_total(struct summing *summing, uint32_t activity, const struct total *total,
                      bool counts_calls)
{
    struct trace *trace = summing->timeline->trace;
    struct activity_total sum = {
        summing->timeline->location, activity, min_u64(total->ticks, summing->left), {0}};
    for (size_t i = 0; i < summing->totals->counter_count; i++) {
        summing->gained[i] += total->counters[i];
        if (counter_of(summing, i) != ID_NONE)
            sum.counters[counter_of(summing, i)] = total->counters[i];
    }
    if (total_is_empty(total) || activity == UNRECORDED)
        return;
    summing->left -= sum.ticks;
    TABLE_PUSH(&trace->measures.totals, sum);
    struct activity_counts *counts = &trace->activities.counts.at[activity];
    counts->entries += counts_calls ? total->calls : 0;
    counts->polls += total->failed_polls;
    counts->poll_ticks += total->poll_ticks;
    counts->bytes_sent += total->bytes_sent;
    counts->bytes_received += total->bytes_received;
}

static bool add_places(struct summing *summing)
{
    struct frames *frames = &summing->timeline->frames;
    TABLE_PUSH(&summing->frames, ROOT_FRAME);
    for (size_t i = 1; i < summing->totals->places.count; i++) {
        const struct place *place = &summing->totals->places.at[i];
        if (place->region == ID_NONE || place->enclosing >= i)
            return false;
        const uint32_t frame =
            frame_entered(frames, summing->frames.at[place->enclosing], place->callpath, place->region);
        if (frames->all.at[frame].depth > DEEPEST_CALL_PATH)
            return false;
        TABLE_PUSH(&summing->frames, frame);
        add_total(summing, frames->all.at[frame].activity, &place->own, true);
    }
    return true;
}

static bool add_gap(struct summing *summing, const struct gap *gap)
{
    const uint32_t *frames = summing->frames.at, edge = gap->next ? gap->next : gap->previous;
    if (gap->previous >= summing->frames.count || gap->next >= summing->frames.count)
        return false;
    if (total_is_empty(&gap->total))
        return true;
    const uint32_t enclosing = edge ? frames[summing->totals->places.at[edge].enclosing] : ROOT_FRAME;
    const uint32_t activity =
        gap_activity(&summing->timeline->frames, enclosing, frames[gap->previous], frames[gap->next]);
    /* Without call paths, the gaps inside a region are its own time, and no entries of it. */
    add_total(summing, activity, &gap->total,
              summing->timeline->trace->activities.all.at[activity].kind == ACTIVITY_BETWEEN);
    return true;
}

static bool add_peer(struct timeline_builder *timeline, const struct peer_total *total)
{
    struct trace *trace = timeline->trace;
    const uint32_t peer = world_peer(trace->membership, total->scope, timeline->rank, total->peer);
    if (peer == ID_NONE)
        return false;
    measures_add_transfer(&trace->measures, timeline->rank, peer, total->messages, total->bytes_to);
    measures_add_transfer(&trace->measures, peer, timeline->rank, 0, total->bytes_from);
    return true;
}

bool read_totals(struct measure_reader *reader, struct timeline_builder *timeline,
                 const struct thread_totals *totals)
{
    struct trace *trace = timeline->trace;
    if (timeline->call || timeline->timeline.summed || totals->begin < *TABLE_LAST(&trace->times) ||
        totals->end < totals->begin)
        return false;
    trace->measures.is_profile = true;
    trace->measures.trace_bytes += totals->trace_bytes;
    struct summing summing = {timeline, totals, .left = totals->end - totals->begin};
    bool sound = add_places(&summing);
    for (size_t i = 0; i < totals->gaps.count; i++)
        sound &= add_gap(&summing, &totals->gaps.at[i]);
    add_total(&summing, RECORDER_FLUSH, &totals->flushing, false);
    add_total(&summing, UNRECORDED, &totals->unrecorded, false);
    for (size_t i = 0; i < totals->peers.count; i++)
        sound &= add_peer(timeline, &totals->peers.at[i]);
    for (size_t i = 0; i < totals->throttled.count; i++)
        sound &= mark_throttled(trace, totals->throttled.at[i]);
    TABLE_FREE(&summing.frames);

    builder_add_segment(timeline, totals->begin, SUMMED);
    timeline->timeline.summed = builder_segment(timeline);
    if (totals->unrecorded.ticks || !totals->is_final || !sound)
        builder_add_segment(timeline, totals->end - summing.left, UNRECORDED);
    for (size_t i = 0; i < totals->counter_count; i++)
        if (counter_of(&summing, i) != ID_NONE) {
            reader->counters[counter_of(&summing, i)].value = totals->first_values[i] + summing.gained[i];
            reader->counters[counter_of(&summing, i)].segment = (uint32_t)trace->times.count;
        }
    return sound;
}
