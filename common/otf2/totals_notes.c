#include "common/otf2/totals_notes.h"

#include <string.h>

struct notes_writer {
    const struct thread_totals *totals;
    void (*take)(void *context, const struct event *event);
    void *context;
    struct event event; /* collects the attributes */
    uint64_t values[MAX_RECORDED_COUNTERS];
    uint64_t count;
};

static void emit(struct notes_writer *writer)
{
    if (writer->take)
        writer->take(writer->context, &writer->event);
    writer->event.attributes_set = 0;
    writer->count++;
}

static void note(struct notes_writer *writer, enum tarry_note kind, uint64_t value)
{
    writer->event.kind = EVENT_NOTE;
    writer->event.subject = kind;
    writer->event.value = value;
    emit(writer);
}

static void note_unless_zero(struct notes_writer *writer, enum tarry_note kind, uint64_t value)
{
    if (value)
        note(writer, kind, value);
    writer->event.attributes_set = 0;
}

static void write_total(struct notes_writer *writer, enum tarry_note kind, uint64_t subject,
                        const struct total *total)
{
    if (total_is_empty(total))
        return;
    note(writer, kind, subject);
    note(writer, NOTE_TICKS, total->ticks);
    note_unless_zero(writer, NOTE_CALLS, total->calls);
    event_set(&writer->event, ATTRIBUTE_POLL_TICKS, total->poll_ticks);
    note_unless_zero(writer, NOTE_FAILED_POLLS, total->failed_polls);
    note_unless_zero(writer, NOTE_BYTES_SENT, total->bytes_sent);
    note_unless_zero(writer, NOTE_BYTES_RECEIVED, total->bytes_received);
    for (size_t i = 0; i < writer->totals->counter_count; i++) {
        writer->event.kind = EVENT_COUNTER;
        writer->event.subject = writer->totals->metrics[i];
        writer->event.attributes[0] = writer->values[i] += total->counters[i];
        emit(writer);
    }
}

static void write_peer(struct notes_writer *writer, const struct peer_total *peer, enum tarry_note kind,
                       uint64_t value)
{
    event_set(&writer->event, peer->in_window ? ATTRIBUTE_WINDOW : ATTRIBUTE_COMM, peer->scope);
    event_set(&writer->event, ATTRIBUTE_PEER, peer->peer);
    note_unless_zero(writer, kind, value);
}

uint64_t totals_to_notes(const struct thread_totals *totals,
                         void (*take)(void *context, const struct event *event), void *context)
{
    struct notes_writer writer = {
        .totals = totals, .take = take, .context = context, .event = {.time = totals->begin, .tag = 1}};
    memcpy(writer.values, totals->first_values, sizeof writer.values);
    note(&writer, NOTE_TOTALS, totals->trace_bytes);
    writer.event.time = totals->end;
    for (size_t i = 1; i < totals->places.count; i++) {
        const struct place *place = &totals->places.at[i];
        event_set(&writer.event, ATTRIBUTE_FUNCTION, place->region);
        if (place->callpath != ID_NONE)
            event_set(&writer.event, ATTRIBUTE_CALLPATH, place->callpath);
        note(&writer, NOTE_PLACE, place->enclosing);
        write_total(&writer, NOTE_TOTAL_OF, i, &place->own);
    }
    for (size_t i = 0; i < totals->gaps.count; i++)
        write_total(&writer, NOTE_TOTAL_BETWEEN,
                    id_pair(totals->gaps.at[i].previous, totals->gaps.at[i].next), &totals->gaps.at[i].total);
    write_total(&writer, NOTE_TOTAL_FLUSHING, 0, &totals->flushing);
    write_total(&writer, NOTE_TOTAL_UNRECORDED, 0, &totals->unrecorded);
    for (size_t i = 0; i < totals->peers.count; i++) {
        const struct peer_total *peer = &totals->peers.at[i];
        write_peer(&writer, peer, NOTE_MESSAGES_TO, peer->messages);
        write_peer(&writer, peer, NOTE_BYTES_TO, peer->bytes_to);
        write_peer(&writer, peer, NOTE_BYTES_FROM, peer->bytes_from);
    }
    for (size_t i = 0; i < totals->throttled.count; i++) {
        event_set(&writer.event, ATTRIBUTE_FUNCTION, totals->throttled.at[i]);
        note(&writer, NOTE_THROTTLED, 0);
    }
    if (!totals->is_final)
        note(&writer, NOTE_TOTAL_UNRECORDED, 0);
    return writer.count;
}

static void read_counter(struct notes_reader *reader, const struct event *event)
{
    struct thread_totals *totals = &reader->totals;
    size_t i = 0;
    while (i < totals->counter_count && totals->metrics[i] != event->subject)
        i++;
    if (i == MAX_RECORDED_COUNTERS || !event->tag)
        return;
    if (i == totals->counter_count)
        totals->metrics[totals->counter_count++] = event->subject;
    else if (reader->readings_due && reader->last && event->attributes[0] > reader->values[i])
        reader->last->counters[i] += event->attributes[0] - reader->values[i];
    reader->values[i] = event->attributes[0];
}

static bool read_peer(struct thread_totals *totals, const struct event *note)
{
    const bool in_window = event_has(note, ATTRIBUTE_WINDOW);
    return VECTOR_PUSH(
        &totals->peers,
        (struct peer_total){event_attribute(note, in_window ? ATTRIBUTE_WINDOW : ATTRIBUTE_COMM),
                            event_attribute(note, ATTRIBUTE_PEER), in_window,
                            note->subject == NOTE_MESSAGES_TO ? note->value : 0,
                            note->subject == NOTE_BYTES_TO ? note->value : 0,
                            note->subject == NOTE_BYTES_FROM ? note->value : 0});
}

static bool read_amount(struct total *total, const struct event *note)
{
    if (!total)
        return false;
    *(note->subject == NOTE_TICKS          ? &total->ticks
      : note->subject == NOTE_CALLS        ? &total->calls
      : note->subject == NOTE_FAILED_POLLS ? &total->failed_polls
      : note->subject == NOTE_BYTES_SENT   ? &total->bytes_sent
                                           : &total->bytes_received) += note->value;
    total->poll_ticks += event_has(note, ATTRIBUTE_POLL_TICKS) ? note->attributes[ATTRIBUTE_POLL_TICKS] : 0;
    return true;
}

static bool read_note(struct notes_reader *reader, const struct event *note)
{
    struct thread_totals *totals = &reader->totals;
    switch (note->subject) {
    case NOTE_PLACE:
        reader->last = NULL;
        return note->value < totals->places.count &&
               VECTOR_PUSH(&totals->places, (struct place){(uint32_t)note->value,
                                                           event_attribute(note, ATTRIBUTE_FUNCTION),
                                                           event_attribute(note, ATTRIBUTE_CALLPATH),
                                                           {0}});
    case NOTE_TOTAL_OF:
        return (reader->last = note->value && note->value < totals->places.count
                                   ? &totals->places.at[note->value].own
                                   : NULL);
    case NOTE_TOTAL_BETWEEN:
        return (reader->last =
                    VECTOR_PUSH(&totals->gaps,
                                (struct gap){(uint32_t)(note->value >> 32), (uint32_t)note->value, {0}})
                        ? &totals->gaps.at[totals->gaps.count - 1].total
                        : NULL);
    case NOTE_TOTAL_FLUSHING:
        reader->last = &totals->flushing;
        return true;
    case NOTE_TOTAL_UNRECORDED:
        reader->last = &totals->unrecorded;
        totals->is_final = false;
        return true;
    case NOTE_MESSAGES_TO:
    case NOTE_BYTES_TO:
    case NOTE_BYTES_FROM:
        return read_peer(totals, note);
    case NOTE_THROTTLED:
        return VECTOR_PUSH(&totals->throttled, event_attribute(note, ATTRIBUTE_FUNCTION));
    default:
        return read_amount(reader->last, note);
    }
}

bool notes_to_totals(struct notes_reader *reader, const struct event *event)
{
    struct thread_totals *totals = &reader->totals;
    if (event->kind == EVENT_COUNTER) {
        const bool belongs = reader->is_open && reader->readings_due;
        read_counter(reader, event);
        reader->readings_due -= belongs;
        return belongs;
    }
    if (event->kind != EVENT_NOTE || event->subject < NOTE_THROTTLED || event->subject > NOTE_BYTES_FROM ||
        (event->subject == NOTE_THROTTLED && !reader->is_open))
        return false;
    if (event->subject == NOTE_TOTALS && !totals->places.count) {
        totals->begin = totals->end = event->time;
        totals->trace_bytes = event->value;
        totals->is_final = true;
        memcpy(totals->first_values, reader->values, sizeof reader->values);
        reader->is_open = VECTOR_PUSH(&totals->places, (struct place){0});
        reader->damaged |= !reader->is_open;
    } else {
        reader->damaged |= !reader->is_open || event->subject == NOTE_TOTALS || !read_note(reader, event);
        totals->end = event->time;
        if (event->subject == NOTE_TICKS)
            reader->readings_due = totals->counter_count;
    }
    return true;
}
