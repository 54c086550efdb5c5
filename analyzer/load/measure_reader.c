#include "analyzer/load/measure_reader.h"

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
    TABLE_FREE(&measures->gains);
    TABLE_FREE(&measures->throttled);
    TABLE_FREE(&measures->row_of_rank);
    TABLE_FREE(&measures->matrix);
}

void measure_reader_begin(struct measure_reader *reader)
{
    *reader = (struct measure_reader){.places = reader->places};
    reader->places.count = 0;
}

void measure_reader_free(struct measure_reader *reader)
{
    TABLE_FREE(&reader->places);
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
    before->segment = last + (reader->in_totals || trace->times.at[last] < time);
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

static bool add_place(struct measure_reader *reader, struct timeline_builder *timeline,
                      const struct event *note)
{
    const uint32_t region = event_attribute(note, ATTRIBUTE_FUNCTION);
    if (region == ID_NONE || note->value >= reader->places.count)
        return false;
    const uint32_t enclosing = reader->places.at[note->value].frame;
    const uint32_t frame =
        frame_entered(&timeline->frames, enclosing, event_attribute(note, ATTRIBUTE_CALLPATH), region);
    TABLE_PUSH(&reader->places, (struct total_place){frame, enclosing});
    return timeline->frames.all.at[frame].depth <= DEEPEST_CALL_PATH;
}

/* ID_NONE where the note names no place. */
static uint32_t activity_of_total(struct measure_reader *reader, struct frames *frames,
                                  const struct event *note)
{
    if (note->subject == NOTE_TOTAL_FLUSHING)
        return RECORDER_FLUSH;
    if (note->subject == NOTE_TOTAL_UNRECORDED)
        return UNRECORDED;
    const uint32_t previous = (uint32_t)(note->value >> 32), next = (uint32_t)note->value;
    if (previous >= reader->places.count || next >= reader->places.count)
        return ID_NONE;
    const struct total_place *places = reader->places.at;
    if (note->subject == NOTE_TOTAL_OF)
        return frames->all.at[places[next].frame].activity;
    return gap_activity(frames, places[next ? next : previous].enclosing, places[previous].frame,
                        places[next].frame);
}

static bool start_total(struct measure_reader *reader, struct timeline_builder *timeline,
                        const struct event *note)
{
    const uint32_t activity = activity_of_total(reader, &timeline->frames, note);
    /* Without call paths, the gaps inside a region are its own time, and no entries of it. */
    reader->counts_calls =
        activity != ID_NONE && (note->subject == NOTE_TOTAL_OF ||
                                timeline->trace->activities.all.at[activity].kind == ACTIVITY_BETWEEN);
    builder_add_total(timeline, reader->totals_end, activity == ID_NONE ? DAMAGED : activity);
    return activity != ID_NONE;
}

static bool add_transfers(struct timeline_builder *timeline, const struct event *note)
{
    struct trace *trace = timeline->trace;
    const uint32_t scope =
        event_attribute(note, event_has(note, ATTRIBUTE_WINDOW) ? ATTRIBUTE_WINDOW : ATTRIBUTE_COMM);
    const uint32_t peer =
        world_peer(&trace->membership, scope, timeline->rank, event_attribute(note, ATTRIBUTE_PEER));
    if (peer == ID_NONE)
        return false;
    if (note->subject == NOTE_MESSAGES_TO)
        measures_add_transfer(&trace->measures, timeline->rank, peer, note->value, 0);
    else if (note->subject == NOTE_BYTES_TO)
        measures_add_transfer(&trace->measures, timeline->rank, peer, 0, note->value);
    else
        measures_add_transfer(&trace->measures, peer, timeline->rank, 0, note->value);
    return true;
}

static void add_to_total(struct measure_reader *reader, struct trace *trace, const struct event *note)
{
    const uint32_t activity = *TABLE_LAST(&trace->activity_of);
    struct activity_counts *counts = &trace->activities.counts.at[activity];
    switch (note->subject) {
    case NOTE_TICKS:
        /* Clock offsets may have shortened the span by a little. */
        reader->totals_end += earlier(note->value, note->time - earlier(reader->totals_end, note->time));
        break;
    case NOTE_CALLS:
        if (reader->counts_calls)
            counts->entries += note->value;
        break;
    case NOTE_FAILED_POLLS:
        counts->polls += note->value;
        counts->poll_ticks +=
            event_has(note, ATTRIBUTE_POLL_TICKS) ? note->attributes[ATTRIBUTE_POLL_TICKS] : 0;
        break;
    case NOTE_BYTES_SENT:
        counts->bytes_sent += note->value;
        break;
    default:
        counts->bytes_received += note->value;
    }
}

static bool begin_totals(struct measure_reader *reader, struct timeline_builder *timeline,
                         const struct event *note)
{
    if (reader->in_totals || timeline->call)
        return false;
    reader->in_totals = timeline->trace->measures.is_profile = true;
    reader->totals_end = note->time;
    timeline->trace->measures.trace_bytes += note->value;
    TABLE_PUSH(&reader->places, (struct total_place){ROOT_FRAME, ROOT_FRAME});
    return true;
}

static bool mark_throttled(struct trace *trace, const struct event *note)
{
    const uint32_t region = event_attribute(note, ATTRIBUTE_FUNCTION);
    if (region != ID_NONE)
        trace->measures.throttled.at[trace->definitions.regions.at[region].name] = 1;
    return region != ID_NONE;
}

bool read_measure_note(struct measure_reader *reader, struct timeline_builder *timeline,
                       const struct event *note)
{
    if (note->subject == NOTE_THROTTLED)
        return mark_throttled(timeline->trace, note);
    if (note->subject == NOTE_TOTALS)
        return begin_totals(reader, timeline, note);
    /* Totals follow their start with no other record between, so they cannot reach back over a call. */
    if (!reader->in_totals || timeline->call || reader->totals_end < *TABLE_LAST(&timeline->trace->times))
        return false;
    switch (note->subject) {
    case NOTE_PLACE:
        return add_place(reader, timeline, note);
    case NOTE_TOTAL_OF:
    case NOTE_TOTAL_BETWEEN:
    case NOTE_TOTAL_FLUSHING:
    case NOTE_TOTAL_UNRECORDED:
        return start_total(reader, timeline, note);
    case NOTE_MESSAGES_TO:
    case NOTE_BYTES_TO:
    case NOTE_BYTES_FROM:
        return add_transfers(timeline, note);
    default:
        add_to_total(reader, timeline->trace, note);
        return true;
    }
}
