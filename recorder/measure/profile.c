#include "recorder/measure/profile.h"

#include "common/archive_names.h"
#include "recorder/clock.h"
#include "recorder/measure/totals.h"

#include <stdlib.h>

#define STORE_SECONDS 0.75

struct profile {
    pthread_mutex_t lock; /* against the watchdog, and the thread that finalizes */
    bool store_soon, finished;
    struct totals totals;
    /* The real file, and how far it was written when the totals began. */
    struct journal_file file;
    uint64_t fixed_bytes, fixed_time, start_time;
    uint64_t first_counters[COUNTERS_MOST];

    struct journal_head head;
    unsigned char buffer[64 << 10];
};

struct writer {
    struct thread out; /* only a file and a time */
    uint64_t time;
    uint64_t counters[COUNTERS_MOST];
};

static void note(struct writer *writer, enum tarry_note kind, uint64_t value)
{
    RECORD(&writer->out, EVENT_NOTE, writer->time, kind, value);
}

static void note_unless_zero(struct writer *writer, enum tarry_note kind, uint64_t value)
{
    if (value)
        note(writer, kind, value);
}

static void write_counters(struct writer *writer, const uint64_t *increases)
{
    for (size_t i = 0; i < counter_count; i++)
        RECORD(&writer->out, EVENT_COUNTER, writer->time, counter_definition(i),
               writer->counters[i] += increases[i]);
}

static void write_total(struct writer *writer, enum tarry_note kind, uint64_t subject,
                        const struct total *total)
{
    if (!total->ticks && !total->calls && !total->failed_polls)
        return;
    note(writer, kind, subject);
    note(writer, NOTE_TICKS, total->ticks);
    note_unless_zero(writer, NOTE_CALLS, total->calls);
    if (total->failed_polls)
        record_attribute(&writer->out, ATTRIBUTE_POLL_TICKS, total->poll_ticks);
    note_unless_zero(writer, NOTE_FAILED_POLLS, total->failed_polls);
    note_unless_zero(writer, NOTE_BYTES_SENT, total->bytes_sent);
    note_unless_zero(writer, NOTE_BYTES_RECEIVED, total->bytes_received);
    write_counters(writer, total->counters);
}

static void write_link(struct writer *writer, const struct link *link, enum tarry_note kind, uint64_t value)
{
    if (!value)
        return;
    record_attribute(&writer->out, link->in_window ? ATTRIBUTE_WINDOW : ATTRIBUTE_COMM, link->scope);
    record_attribute(&writer->out, ATTRIBUTE_PEER, link->peer);
    note(writer, kind, value);
}

static void write_totals(struct writer *writer, const struct totals *totals)
{
    for (size_t i = 1; i < totals->places.count; i++) {
        const struct place *place = &totals->places.at[i];
        record_attribute(&writer->out, ATTRIBUTE_FUNCTION, place->region);
        if (place->callpath)
            record_attribute(&writer->out, ATTRIBUTE_CALLPATH, place->callpath - 1);
        note(writer, NOTE_PLACE, place->enclosing);
        write_total(writer, NOTE_TOTAL_OF, i, &place->own);
    }
    for (const struct gap *gap = totals->gaps.at; gap < totals->gaps.at + totals->gaps.count; gap++)
        write_total(writer, NOTE_TOTAL_BETWEEN, id_pair(gap->previous, gap->next), &gap->total);
    write_total(writer, NOTE_TOTAL_FLUSHING, 0, &totals->flushing);
    write_total(writer, NOTE_TOTAL_UNRECORDED, 0, &totals->unrecorded);
    for (const struct link *link = totals->links.at; link < totals->links.at + totals->links.count; link++) {
        write_link(writer, link, NOTE_MESSAGES_TO, link->messages);
        write_link(writer, link, NOTE_BYTES_TO, link->bytes_to);
        write_link(writer, link, NOTE_BYTES_FROM, link->bytes_from);
    }
    for (size_t i = 0; i < totals->throttled.count; i++) {
        record_attribute(&writer->out, ATTRIBUTE_FUNCTION, totals->throttled.at[i]);
        note(writer, NOTE_THROTTLED, 0);
    }
}

/* Replaces the totals in the file. Returns the time of its last record. */
static uint64_t store(struct profile *profile, bool is_last)
{
    struct journal_head *head = profile->file.head;
    if (profile->file.failed || !recording_had_memory(!profile->totals.out_of_memory))
        return profile->fixed_time;
    recording.budget += (int64_t)(head->spilled - profile->fixed_bytes);
    head->written = head->spilled = profile->fixed_bytes;
    profile->file.cursor = profile->file.buffer;

    struct writer writer = {.out = {.file = profile->file, .time = profile->fixed_time},
                            .time = profile->start_time};
    write_counters(&writer, profile->first_counters);
    note(&writer, NOTE_TOTALS, profile->totals.trace_bytes);
    writer.time = profile->totals.counted_until;
    write_totals(&writer, &profile->totals);
    /* Should the job be killed, nothing is known of the time from here on. */
    if (!is_last)
        note(&writer, NOTE_TOTAL_UNRECORDED, 0);
    journal_file_commit(&writer.out.file);
    profile->file = writer.out.file;
    return writer.out.time;
}

void profile_start(struct thread *thread, uint64_t time, uint32_t region, uint32_t callpath)
{
    struct profile *profile = calloc(1, sizeof *profile);
    if (!profile) {
        recording_had_memory(false);
        return;
    }
    thread_spill(thread);
    thread->spilled = false;
    pthread_mutex_init(&profile->lock, NULL);
    profile->file = thread->file;
    profile->fixed_bytes = thread->file.head->spilled;
    profile->fixed_time = thread->time;
    profile->start_time = thread->time = time > thread->time ? time : thread->time;
    totals_begin(&profile->totals, thread->time);
    if (region != ID_NONE)
        totals_pass(&profile->totals, thread->time, region, callpath);

    thread->file.cursor = thread->file.buffer = profile->buffer;
    thread->file.end = profile->buffer + sizeof profile->buffer;
    thread->file.head = &profile->head;
    counters_take(thread, 0);
    for (size_t i = 0; i < counter_count; i++)
        profile->first_counters[i] = counter_value(thread, i);
    store(profile, false);
    __atomic_store_n(&thread->profile, profile, __ATOMIC_RELEASE);
}

void profile_add_up(struct thread *thread)
{
    struct profile *profile = thread->profile;
    pthread_mutex_lock(&profile->lock);
    if (!profile->finished) {
        totals_add_records(&profile->totals, profile->buffer, thread->file.cursor);
        if (profile->store_soon)
            store(profile, false);
    }
    profile->store_soon = false;
    profile->head.written = 0;
    thread->file.cursor = profile->buffer;
    thread->file.end = profile->buffer + sizeof profile->buffer;
    pthread_mutex_unlock(&profile->lock);
}

/* NULL, with nothing locked, if the thread has none. */
static struct profile *lock_profile_of(const struct thread *thread)
{
    struct profile *profile = __atomic_load_n(&thread->profile, __ATOMIC_ACQUIRE);
    if (profile)
        pthread_mutex_lock(&profile->lock);
    return profile;
}

void profile_ask_for_totals(void)
{
    static uint64_t next_time;
    if (clock_now() < next_time)
        return;
    next_time = clock_now() + (uint64_t)(STORE_SECONDS * recording.rate);
    for (uint32_t i = 0; i < thread_count(); i++) {
        struct thread *thread = thread_at(i);
        struct profile *profile = lock_profile_of(thread);
        if (!profile)
            continue;
        profile->store_soon = true;
        /* A buffer without room costs the thread no check of its own. */
        if (!profile->finished)
            __atomic_store_n(&thread->file.end, profile->buffer, __ATOMIC_RELAXED);
        pthread_mutex_unlock(&profile->lock);
    }
}

void profile_finish(struct thread *own, uint64_t time, uint32_t region, uint32_t callpath)
{
    thread_end_polls(own);
    if (own->recorded)
        counters_record(own, time);
    journal_file_commit(&own->file);
    for (uint32_t i = 0; i < thread_count(); i++) {
        struct thread *thread = thread_at(i);
        struct profile *profile = lock_profile_of(thread);
        if (!profile)
            continue;
        /* Another thread may still be in an instrumented function, and writing beyond what it committed. */
        totals_add_records(&profile->totals, profile->buffer,
                           profile->buffer + __atomic_load_n(&profile->head.written, __ATOMIC_ACQUIRE));
        if (thread == own)
            totals_pass(&profile->totals, time, region, callpath);
        const uint64_t stored_until = store(profile, true);
        profile->finished = true;
        if (thread == own) {
            own->file = profile->file;
            own->time = stored_until;
            __atomic_store_n(&own->profile, NULL, __ATOMIC_RELEASE);
        }
        pthread_mutex_unlock(&profile->lock);
    }
}
