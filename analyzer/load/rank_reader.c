#include "analyzer/load/rank_reader.h"

#include "analyzer/load/sample_reader.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"

#include <otf2/OTF2_Events.h>
#include <stdio.h>

#define MAX_SEGMENTS (UINT32_MAX - 1024)

/* Keeps a thread's time from running backwards. */
struct time_guard {
    tick last, before_last;
    tick latest_plausible;
    tick bad;        /* the stamp that was refused last */
    unsigned faults; /* different bad stamps in a row */
};

void rank_reader_start(struct rank_reader *reader, struct trace *trace, struct source *source)
{
    *reader = (struct rank_reader){
        .source = source, .timeline.trace = trace, .traffic.timeline = &reader->timeline};
    frames_start(&reader->timeline.frames, &trace->definitions, &trace->activities);
}

void rank_reader_free(struct rank_reader *reader)
{
    frames_free(&reader->timeline.frames);
    TABLE_FREE(&reader->timeline.stack);
    thread_reader_free(&reader->threads);
    device_reader_free(&reader->devices);
    thread_totals_free(&reader->notes.totals);
    traffic_builder_free(&reader->traffic);
}

static bool enter(struct rank_reader *reader, const struct event *event, uint32_t region, uint32_t context)
{
    struct timeline_builder *timeline = &reader->timeline;
    if (!builder_enter(timeline, event->time, region, context))
        return false;
    if (timeline->trace->definitions.regions.at[region].role >= ROLE_DEVICE)
        enter_device_call(&reader->devices, timeline, event, region);
    if (timeline->role == ROLE_FINALIZE && timeline->call == timeline->timeline.finalize &&
        TABLE_LAST(&timeline->stack)->call)
        traffic_add_finalize(&reader->traffic);
    return true;
}

static void leave_with_attributes(struct rank_reader *reader, const struct event *event)
{
    const uint32_t call = reader->timeline.call;
    traffic_add_leave(&reader->traffic, event);
    take_stream_reference(&reader->devices, &reader->timeline, event);
    if (call && event_has(event, ATTRIBUTE_WINDOW))
        add_window_attributes(&reader->traffic, event);
    builder_leave(&reader->timeline, event, event->subject);
    if (call && event_has(event, ATTRIBUTE_POLLS))
        unfold_samples(&reader->timeline, call);
}

/* False for one that makes no sense. */
static bool take_note(struct rank_reader *reader, const struct event *note)
{
    if (is_sample(note))
        return read_sample(&reader->timeline, note);
    if (is_survey_note(note))
        return read_survey_note(reader->timeline.trace, reader->timeline.rank, note);
    if (note->subject == NOTE_THROTTLED)
        return mark_throttled(reader->timeline.trace, event_attribute(note, ATTRIBUTE_FUNCTION));
    if (note->subject == NOTE_WINDOW_NAME)
        add_window_attributes(&reader->traffic, note);
    else if (note->subject == NOTE_LAUNCHES_WORK || note->subject == NOTE_AWAITS_WORK)
        read_device_note(&reader->devices, &reader->timeline, note);
    else
        traffic_add(&reader->traffic, note);
    return true;
}

static void take_pause(struct rank_reader *reader, const struct event *event)
{
    const bool paused = event->mode == OTF2_MEASUREMENT_OFF;
    builder_pause(&reader->timeline, event->time, paused);
    if (paused)
        TABLE_PUSH(&reader->timeline.trace->traffic.accesses,
                   (struct access){.call = builder_segment(&reader->timeline), .kind = ACCESS_PAUSE});
}

static bool take_context(struct rank_reader *reader, const struct event *event)
{
    const struct context *context = &reader->source->definitions->contexts.at[event->subject];
    if (event->kind == EVENT_CONTEXT_ENTER)
        return enter(reader, event, context->region, context->parent);
    builder_leave(&reader->timeline, event, context->region);
    return true;
}

/* An archive has a profile's totals as notes. */
static void end_notes(struct rank_reader *reader)
{
    reader->notes.is_open = false;
    if (!read_totals(&reader->measures, &reader->timeline, &reader->notes.totals) || reader->notes.damaged)
        traffic_reject(&reader->traffic);
}

static bool take_as_totals(struct rank_reader *reader, const struct event *event)
{
    const bool taken = notes_to_totals(&reader->notes, event);
    if (!taken && reader->notes.is_open)
        end_notes(reader);
    else if (taken && !reader->notes.is_open)
        traffic_reject(&reader->traffic);
    return taken;
}

static inline bool take_event(struct rank_reader *reader, const struct event *event)
{
    if (reader->is_stream) {
        if (!read_stream_event(&reader->devices, &reader->timeline, event))
            traffic_reject(&reader->traffic);
        return true;
    }
    if ((reader->notes.is_open || event->kind == EVENT_NOTE || event->kind == EVENT_COUNTER) &&
        take_as_totals(reader, event))
        return true;
    switch (event->kind) {
    case EVENT_ENTER:
        if (event->subject == ID_NONE)
            break;
        if (reader->source->definitions->regions.at[event->subject].construct != OMP_NONE)
            return enter_construct(&reader->threads, &reader->timeline, event);
        return enter(reader, event, event->subject, event_attribute(event, ATTRIBUTE_CALLPATH));
    case EVENT_LEAVE:
        if (event->subject == ID_NONE)
            break;
        if (event->attributes_set)
            leave_with_attributes(reader, event);
        else
            builder_leave(&reader->timeline, event, event->subject);
        return true;
    case EVENT_CONTEXT_ENTER:
    case EVENT_CONTEXT_LEAVE:
        if (event->subject != ID_NONE)
            return take_context(reader, event);
        break;
    case EVENT_TASK_CREATE:
    case EVENT_TASK_SWITCH:
    case EVENT_TASK_COMPLETE:
    case EVENT_ACQUIRE_LOCK:
    case EVENT_RELEASE_LOCK:
        add_thread_record(&reader->threads, &reader->timeline, event);
        return true;
    case EVENT_COUNTER:
        read_counters(&reader->measures, &reader->timeline, event);
        return true;
    case EVENT_NOTE:
        if (take_note(reader, event))
            return true;
        break;
    case EVENT_TOTALS:
        if (read_totals(&reader->measures, &reader->timeline, reader->source->totals))
            return true;
        break;
    case EVENT_FLUSH:
        builder_flush(&reader->timeline, event->time, event->value);
        return true;
    case EVENT_MEASUREMENT:
        take_pause(reader, event);
        return true;
    default:
        traffic_add(&reader->traffic, event);
        return true;
    }
    traffic_reject(&reader->traffic);
    return true;
}

/* Either this stamp or the one before is wrong, so the segments that touch them are given up. */
static __attribute__((noinline)) bool take_event_out_of_order(struct rank_reader *reader,
                                                              struct time_guard *guard, struct event *event)
{
    struct timeline_builder *timeline = &reader->timeline;
    struct trace *trace = timeline->trace;
    if (!guard->faults || event->time != guard->bad) {
        problem_add(&trace->problems, PROBLEM_TIME_BACKWARDS, timeline->rank);
        guard->faults++;
    }
    guard->bad = event->time;
    if (event->time < guard->last && event->time >= guard->before_last)
        guard->last = event->time;
    event->time = guard->last;
    uint32_t touched = 1;
    for (size_t segment = trace->times.count;
         segment-- > timeline->timeline.first && trace->times.at[segment] >= event->time; touched++) {
        if (trace->times.at[segment] == event->time && trace->activity_of.at[segment] == DAMAGED)
            break;
        trace->times.at[segment] = event->time;
    }
    timeline->flush_end = 0;
    builder_spoil(timeline, touched);
    const bool taken = take_event(reader, event);
    builder_spoil(timeline, 2);
    return taken;
}

static void note_damage(struct rank_reader *reader)
{
    static const enum problem problems[] = {[DAMAGED_EVENT_FILE] = PROBLEM_DAMAGED_EVENTS,
                                            [DAMAGED_DEFINITION_FILE] = PROBLEM_DAMAGED_DEFINITIONS,
                                            [DAMAGED_JOURNAL] = PROBLEM_DAMAGED_JOURNAL};
    struct trace *trace = reader->timeline.trace;
    const enum problem problem = problems[reader->source->damage];
    char *example = trace->problems.examples[problem];
    if (!*example)
        snprintf(example, sizeof trace->problems.examples[problem], "%s", reader->source->fault);
    problem_add(&trace->problems, problem, reader->timeline.rank);
    reader->traffic.lost_records = true;
}

/* After two bad stamps in a row the clock itself has jumped, and no later time can be trusted. */
static bool clock_is_lost(const struct time_guard *guard)
{
    return guard->faults > 1;
}

static __attribute__((flatten)) bool take_batch(struct rank_reader *reader, struct time_guard *guard,
                                                struct event *events, size_t count)
{
    for (struct event *event = events; event < events + count && !clock_is_lost(guard); event++) {
        if (event->time < guard->last || event->time > guard->latest_plausible) {
            if (!take_event_out_of_order(reader, guard, event))
                return false;
            continue;
        }
        if (event->time > guard->last) {
            guard->before_last = guard->last;
            guard->last = event->time;
            guard->faults = 0;
        }
        if (!take_event(reader, event))
            return false;
        if (event->kind == EVENT_TOTALS)
            guard->last = later(guard->last, reader->source->totals->end);
    }
    return reader->timeline.trace->times.count < MAX_SEGMENTS ||
           fail_later("one process cannot hold this many calls: analyze with more processes");
}

static bool read_events(struct rank_reader *reader, struct time_guard *guard)
{
    struct event *events;
    size_t count = reader->source->format->read(reader->source, &events);
    if (count) {
        /* An archive whose first event is already past its declared end says nothing of use about its length.
         */
        const tick plausible = reader->source->latest_plausible_time;
        guard->last = earlier(events[0].time, INT64_MAX);
        guard->latest_plausible = guard->last <= plausible ? plausible : INT64_MAX;
        builder_first_event(&reader->timeline, guard->last);
    }
    for (; count && !clock_is_lost(guard); count = reader->source->format->read(reader->source, &events)) {
        if (!take_batch(reader, guard, events, count))
            return false;
        progress_advance(count);
    }
    return true;
}

static bool read_location(struct rank_reader *reader, uint32_t location)
{
    builder_begin(&reader->timeline, location);
    reader->measures = (struct measure_reader){0};
    thread_totals_free(&reader->notes.totals);
    reader->notes = (struct notes_reader){0};
    reader->threads.teams.count = 0;
    reader->is_stream = is_stream(reader->timeline.trace, location);
    struct time_guard guard = {0};
    reader->source->format->open_location(reader->source, location);
    const bool within_limits = read_events(reader, &guard);
    if (reader->notes.is_open)
        end_notes(reader);
    if (reader->source->damage)
        note_damage(reader);
    reader->traffic.lost_records |= clock_is_lost(&guard);
    /* The work never ended, so its length is unknown. */
    if (reader->devices.open_work) {
        builder_spoil(&reader->timeline, 1);
        reader->devices.open_work = 0;
    }
    builder_end(&reader->timeline, guard.last, !reader->traffic.lost_records);
    reader->timeline.trace->events += reader->source->events;
    return within_limits;
}

static uint64_t recorded_end(struct trace *trace, uint32_t rank)
{
    const struct definitions *definitions = &trace->definitions;
    const char *end = text_of(definitions, definitions->ranks.at[rank].properties[PROPERTY_END]);
    if (strcmp(end, "unfinished") == 0) {
        problem_add(&trace->problems, PROBLEM_UNFINISHED, rank);
        return RANK_UNFINISHED;
    }
    if (strcmp(end, "write_failed") == 0) {
        problem_add(&trace->problems, PROBLEM_WRITE_FAILED, rank);
        return RANK_DAMAGED;
    }
    if (strcmp(end, "finalized") == 0)
        return RANK_FINALIZED;
    return strcmp(end, "window") == 0 || strcmp(end, "size_limit") == 0 ? RANK_ENDS_PAUSED : 0;
}

bool read_rank(struct rank_reader *reader, uint32_t rank)
{
    struct trace *trace = reader->timeline.trace;
    const struct rank *threads = &trace->definitions.ranks.at[rank];
    uint64_t state = recorded_end(trace, rank);
    /* Any partner of a survey's calls may be missing, and nothing says how many calls followed the last
     * burst. */
    if (trace->survey.is_survey)
        state |= RANK_WAS_PAUSED | RANK_ENDS_PAUSED;
    traffic_begin_rank(&reader->traffic);
    for (uint32_t location = threads->first_location; location < threads->end_location; location++) {
        if (!read_location(reader, location))
            return false;
        if (reader->timeline.paused && !(state & RANK_DAMAGED))
            state |= RANK_ENDS_PAUSED;
        if (reader->timeline.was_paused)
            state |= RANK_WAS_PAUSED;
    }
    traffic_end_rank(&reader->traffic);
    devices_end_rank(&reader->devices, &reader->timeline);
    id_map_free(&reader->threads.inner_forks);
    trace->rank_states.at[rank] =
        reader->traffic.lost_records ? (state & RANK_UNFINISHED) | RANK_DAMAGED : state;
    return true;
}
