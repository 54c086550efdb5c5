#include "common/journal/thread_events.h"

#include "common/journal/survey_reader.h"

#include <limits.h>

enum { BATCH = 64 };

/* These leave the attributes to the event after them. */
static bool add_counter_or_totals(struct thread_events *events, unsigned kind, const uint64_t *fields)
{
    struct event *event = new_event(events);
    if (!event)
        return false;
    bool sound = true;
    event->kind = (uint8_t)kind;
    if (kind == EVENT_TOTALS) {
        sound = add_totals(events);
    } else {
        event->subject = rank_lookup(events->rank, FIELD_METRIC, fields[0], &sound);
        event->tag = 1;
        event->attributes[0] = fields[1];
    }
    events->batch.count += sound;
    if (sound && kind == EVENT_TOTALS)
        add_samples_before(events, UINT64_MAX);
    return sound;
}

static inline bool follow_regions(struct thread_events *events, struct event *event, const uint64_t *fields,
                                  size_t count)
{
    if (event->kind == EVENT_LEAVE)
        return events->open_regions.count && events->open_regions.count--;
    bool has_path = count > 1;
    const uint32_t callpath = rank_lookup(events->rank, FIELD_CONTEXT, fields[1] - 1, &has_path);
    if (has_path)
        event_set(event, ATTRIBUTE_CALLPATH, callpath);
    events->last_enter = events->time;
    return VECTOR_PUSH(&events->open_regions, (uint32_t)fields[0]);
}

static inline __attribute__((always_inline)) bool add_event(struct thread_events *events, unsigned kind,
                                                            const uint64_t *fields, size_t count)
{
    struct event *event = new_event(events);
    if (!event || !fields_to_event(kind, fields, count, event, rank_lookup, events->rank) ||
        ((kind == EVENT_ENTER || kind == EVENT_LEAVE) && !follow_regions(events, event, fields, count)))
        return false;
    if (kind == EVENT_MEASUREMENT) {
        events->paused = event->mode == OTF2_MEASUREMENT_OFF;
        event->mode = events->paused ? OTF2_MEASUREMENT_OFF : OTF2_MEASUREMENT_ON;
    }
    for (uint32_t *left = &events->next.attributes_set; *left; *left &= *left - 1)
        event_set(event, __builtin_ctz(*left), events->next.attributes[__builtin_ctz(*left)]);
    events->batch.count++;
    return true;
}

/* A long pause writes some of its counts early. They mean nothing without the rest, which come at the resume.
 */
static bool is_of_endless_pause(const struct thread_events *events, unsigned kind, uint64_t time,
                                const uint64_t *fields)
{
    const uint64_t paused_at = events->rank->state.paused_at;
    return events->paused && paused_at && time >= paused_at &&
           (kind == EVENT_NOTE || kind == EVENT_GROUP_NOTE) && fields[0] <= NOTE_SKIPPED_POSTS;
}

#define LEAST_FIELDS(name, count) [EVENT_##name] = (count),
static const uint8_t least_fields[EVENT_KIND_COUNT] = {
    EVENT_KINDS(EVENT_NOTHING, LEAST_FIELDS, EVENT_NOTHING, EVENT_NOTHING)};

/* Inlined into the loop over the records, for speed. */
static inline __attribute__((always_inline)) bool
take_record(struct thread_events *events, unsigned kind, uint64_t time, const uint64_t *fields, size_t count)
{
    if (kind >= EVENT_KIND_COUNT || count < least_fields[kind])
        return false;
    if (is_of_endless_pause(events, kind, time, fields)) {
        events->next.attributes_set = 0;
        return true;
    }
    advance_time(events, time);
    if (!events->first_time)
        events->first_time = events->time;
    switch (kind) {
    case EVENT_ATTRIBUTE:
        return add_attribute(events, fields[0], fields[1]);
    case EVENT_GROUP_NOTE:
        return add_group_note(events, fields);
    case EVENT_POLLS:
        return add_polls(events, fields, count);
    case EVENT_COUNTER:
    case EVENT_TOTALS:
        return add_counter_or_totals(events, kind, fields);
    default:
        return add_event(events, kind, fields, count);
    }
}

bool add_record(struct thread_events *events, unsigned kind, uint64_t time, const uint64_t *fields,
                size_t count)
{
    return take_record(events, kind, time, fields, count);
}

bool thread_events_start(struct thread_events *events, struct traced_rank *rank)
{
    *events = (struct thread_events){.rank = rank, .reader.blocks.descriptor = -1};
    events->states = calloc(rank->state.threads, sizeof *events->states);
    /* A thread of an unfinished rank needs the states of the later ones at its end. */
    for (uint32_t thread = 1; events->states && rank_is_unfinished(rank) && thread < rank->state.threads;
         thread++)
        rank_read_thread_state(rank, thread, &events->states[thread]);
    return events->states != NULL;
}

void thread_events_open(struct thread_events *events, uint32_t thread)
{
    const struct traced_rank *rank = events->rank;
    char path[PATH_MAX];
    rank_thread_path(rank, thread, path);
    records_close(&events->reader);
    thread_totals_free(&events->totals);
    *events = (struct thread_events){.rank = events->rank,
                                     .states = events->states,
                                     .thread = thread,
                                     .batch = events->batch,
                                     .samples = events->samples,
                                     .open_regions = events->open_regions};
    events->open_regions.count = 0;
    events->damaged = !records_open(&events->reader, path, (struct stream){rank->rank, thread},
                                    &events->states[thread], sizeof *events->states);
    events->samples.count = 0;
    if (events->states[thread].has_survey &&
        !survey_read(&events->reader, rank->state.finalized && !rank->state.paused_at, &events->samples))
        rank->table->out_of_memory = true;
    load_samples(events);
}

/* The state belongs after the last record, so it is of no use when records were lost. A running rank loses
 * those that need a definition newer than ours, which is no damage. */
static void end_thread(struct thread_events *events)
{
    if (events->damaged || events->reader.blocks.damaged) {
        events->damaged = !events->rank->folder || !rank_has_grown(events->rank);
        events->states[events->thread].head.version = 0;
        events->states[events->thread].polls.site_count = 0;
    }
    add_ending(events);
    events->ended = true;
}

bool thread_events_read(struct thread_events *events)
{
    struct record record;
    memset(record.fields, 0, MAX_EVENT_FIELDS * sizeof *record.fields);
    events->batch.count = 0;
    events->rank->table->out_of_memory |= !VECTOR_RESERVE(&events->batch, BATCH);
    while (!events->ended && events->batch.count < BATCH && events->batch.at)
        if (events->damaged || !records_next(&events->reader, &record))
            end_thread(events);
        else
            events->damaged = !take_record(events, record.kind, record.time, record.fields, record.count);
    return events->batch.count != 0;
}

void thread_events_free(struct thread_events *events)
{
    if (events->rank)
        records_close(&events->reader);
    thread_totals_free(&events->totals);
    free(events->states);
    free(events->batch.at);
    free(events->samples.at);
    free(events->open_regions.at);
    *events = (struct thread_events){0};
}
