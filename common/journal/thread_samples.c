/* Samples are stored with the rank, since another thread takes them. Here they join their thread's events. */
#include "common/journal/thread_events.h"

static int by_time(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

void load_samples(struct thread_events *events)
{
    struct traced_rank *rank = events->rank;
    sample_vector *samples = &events->samples;
    for (size_t i = 0; i < rank->sample_lists.count; i++) {
        const struct stored_samples *list = &rank->sample_lists.at[i];
        if (list->thread == events->thread)
            events->damaged |= !sample_list_read(rank->sample_bytes.at + list->offset, list->size, samples);
    }
    if (samples->count)
        qsort(samples->at, samples->count, sizeof *samples->at, by_time);
    events->next_sample_time = samples->count ? samples->at[0].time : UINT64_MAX;
}

static void set_id(struct event *note, enum tarry_attribute attribute, const struct traced_rank *rank,
                   enum field_type type, uint32_t id)
{
    bool sound = true;
    id = rank_lookup(rank, type, id, &sound);
    if (sound)
        event_set(note, attribute, id);
}

static void add_sample(struct thread_events *events, const struct sample *sample, uint64_t time)
{
    struct event *note = new_event(events);
    if (!note)
        return;
    note->kind = EVENT_NOTE;
    note->time = time;
    note->subject = NOTE_SAMPLE_WORK + sample->reason;
    note->value = sample->ticks;
    if (sample->flags)
        event_set(note, ATTRIBUTE_SAMPLE_FLAGS, sample->flags);
    if (sample->probe)
        event_set(note, ATTRIBUTE_PROBE, sample->probe);
    if (sample->stretch)
        event_set(note, ATTRIBUTE_STRETCH, sample->stretch);
    set_id(note, ATTRIBUTE_CALLPATH, events->rank, FIELD_CONTEXT, sample->callpath);
    if (sample->reason == REASON_IO)
        set_id(note, ATTRIBUTE_FILE, events->rank, FIELD_STRING, sample->subject);
    else
        set_id(note, ATTRIBUTE_CALLEE, events->rank, FIELD_CONTEXT, sample->subject);
    for (size_t i = 0; i < IO_COUNTS; i++)
        if (sample->counts[i])
            event_set(note, ATTRIBUTE_BYTES_READ + i, sample->counts[i]);
    events->batch.count++;
}

void add_samples_before(struct thread_events *events, uint64_t time)
{
    const bool has_totals = events->totals.places.at;
    const sample_vector *samples = &events->samples;
    for (; events->next_sample < samples->count; events->next_sample++) {
        const struct sample *sample = &samples->at[events->next_sample];
        if (sample->time >= time)
            break;
        if (has_totals)
            add_sample(events, sample, events->time);
        else if (events->first_time && (!events->paused || events->states[events->thread].has_survey) &&
                 sample->time >= events->time)
            add_sample(events, sample, sample->time);
    }
    events->next_sample_time =
        events->next_sample < samples->count ? samples->at[events->next_sample].time : UINT64_MAX;
}
