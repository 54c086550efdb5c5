#include "recorder/measure/profile.h"

#include "common/archive_names.h"
#include "recorder/base/lock.h"
#include "recorder/clock.h"
#include "recorder/measure/totals.h"
#include "recorder/module.h"
#include "recorder/settings.h"
#include "recorder/space.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define STORE_SECONDS 0.75

/* The file's buffer has the thread's few plain records, and from here on its totals. */
enum { TOTALS_AT = MIN_JOURNAL_BUFFER, PAGE = 4096 };

struct profile {
    struct lock lock; /* against the thread that finalizes */
    atomic_bool store_soon;
    bool finished;
    struct totals totals;
    /* The real file, and the time of its last record when the totals began. */
    struct journal_file file;
    struct thread_state *state;
    uint64_t fixed_time, start_time;
    uint64_t first_counters[MAX_RECORDED_COUNTERS];

    struct journal_head head;
    unsigned char buffer[64 << 10];
};

struct writer {
    struct thread out; /* only a buffer, a time and a sink */
    bool out_of_memory;
    uint64_t time;
    uint64_t counters[MAX_RECORDED_COUNTERS];
};

static void enlarge_output(struct thread *out)
{
    struct journal_file *file = &out->file;
    const size_t used = (size_t)(file->cursor - file->buffer), size = 2 * (size_t)(file->end - file->buffer);
    unsigned char *larger = realloc(file->buffer, size);
    ((struct writer *)out)->out_of_memory |= !larger;
    if (larger)
        *file = (struct journal_file){.cursor = larger + used, .buffer = larger, .end = larger + size};
    else
        file->cursor = file->buffer;
}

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

/* The new totals go beside the old ones, which hold until a single store switches over. */
static bool replace_totals(struct profile *profile, const unsigned char *bytes, size_t size)
{
    const size_t old_at = profile->state->totals >> 32, old_size = (uint32_t)profile->state->totals;
    const size_t at = !old_size || TOTALS_AT + size <= old_at ? TOTALS_AT : old_at + old_size;
    const size_t needed = (at + size + PAGE - 1) / PAGE * PAGE;
    if (journal_file_is_closed(&profile->file) || !recording_had_memory(needed <= MAX_JOURNAL_BUFFER) ||
        (needed > journal_file_buffer_size(&profile->file) && !space_grow(&profile->file, needed)))
        return false;
    memcpy(profile->file.buffer + at, bytes, size);
    PUBLISH(profile->state->totals, id_pair((uint32_t)at, (uint32_t)size));
    return true;
}

/* Returns the time of the totals' last record, or 0 if they were not stored. */
static uint64_t store(struct profile *profile, bool is_last)
{
    unsigned char *bytes = malloc(PAGE);
    if (!recording_had_memory(bytes && !profile->totals.out_of_memory) || !bytes) {
        free(bytes);
        return 0;
    }
    struct writer writer = {.out = {.file = {.cursor = bytes, .buffer = bytes, .end = bytes + PAGE},
                                    .time = profile->fixed_time,
                                    .sink = enlarge_output},
                            .time = profile->start_time};
    write_counters(&writer, profile->first_counters);
    note(&writer, NOTE_TOTALS, profile->totals.trace_bytes);
    writer.time = profile->totals.counted_until;
    write_totals(&writer, &profile->totals);
    /* Should the job be killed, nothing is known of the time from here on. */
    if (!is_last)
        note(&writer, NOTE_TOTAL_UNRECORDED, 0);
    const struct journal_file *out = &writer.out.file;
    const bool stored = recording_had_memory(!writer.out_of_memory) &&
                        replace_totals(profile, out->buffer, (size_t)(out->cursor - out->buffer));
    free(out->buffer);
    return stored ? writer.out.time : 0;
}

static void add_up(struct thread *thread)
{
    const int saved_errno = errno;
    struct profile *profile = thread->profile;
    lock_take(&profile->lock);
    if (!profile->finished) {
        totals_add_records(&profile->totals, profile->buffer, thread->file.cursor);
        if (atomic_exchange(&profile->store_soon, false))
            store(profile, false);
    }
    profile->head.written = 0;
    thread->file.cursor = profile->buffer;
    lock_release(&profile->lock);
    errno = saved_errno;
}

/* On the first thread, the last call was MPI_Init. A thread that takes over a location adds to its totals. */
static void begin_profile(struct thread *thread, uint64_t time)
{
    if (!settings.profile || thread->profile)
        return;
    struct profile *profile = calloc(1, sizeof *profile);
    if (!profile) {
        recording_had_memory(false);
        return;
    }
    journal_file_commit(&thread->file);
    thread->state->totals_after = thread->file.head->written;
    profile->file = thread->file;
    profile->state = thread->state;
    profile->fixed_time = thread->time;
    profile->start_time = thread->time = time > thread->time ? time : thread->time;
    totals_begin(&profile->totals, thread->time);
    if (!thread->index)
        totals_pass(&profile->totals, thread->time, thread->state->region, thread->state->callpath + 1);

    thread->file.cursor = thread->file.buffer = profile->buffer;
    thread->file.end = profile->buffer + sizeof profile->buffer;
    thread->file.head = &profile->head;
    thread->sink = add_up;
    counters_take(thread, 0);
    for (size_t i = 0; i < counter_count; i++)
        profile->first_counters[i] = counter_value(thread, i);
    store(profile, false);
    __atomic_store_n(&thread->profile, profile, __ATOMIC_RELEASE);
}

static struct profile *profile_of(const struct thread *thread)
{
    return __atomic_load_n(&thread->profile, __ATOMIC_ACQUIRE);
}

/* Has each thread store its totals at its next call. */
static void ask_for_totals(void)
{
    static uint64_t next_time;
    if (!settings.profile || clock_now() < next_time)
        return;
    next_time = clock_now() + (uint64_t)(STORE_SECONDS * recording.rate);
    for (uint32_t i = 0; i < thread_count(); i++) {
        struct profile *profile = profile_of(thread_at(i));
        if (profile)
            thread_at(i)->wants_flush = profile->store_soon = true;
    }
}

static void free_totals(struct thread *thread)
{
    struct profile *profile = thread->profile;
    if (!profile)
        return;
    lock_take(&profile->lock);
    profile->finished = true;
    totals_free(&profile->totals);
    lock_release(&profile->lock);
}

const struct recorder_module profile_module = {
    .tick = ask_for_totals, .begin_thread = begin_profile, .give_back = free_totals};

void profile_finish(struct thread *own, uint64_t time, uint32_t region, uint32_t callpath)
{
    thread_end_polls(own);
    if (own->recorded)
        counters_record(own, time);
    journal_file_commit(&own->file);
    for (uint32_t i = 0; i < thread_count(); i++) {
        struct thread *thread = thread_at(i);
        struct profile *profile = profile_of(thread);
        if (!profile)
            continue;
        lock_take(&profile->lock);
        uint64_t stored_until = 0;
        if (!profile->finished) {
            /* Another thread may still be in an instrumented function, and writing beyond what it committed.
             */
            totals_add_records(&profile->totals, profile->buffer,
                               profile->buffer + __atomic_load_n(&profile->head.written, __ATOMIC_ACQUIRE));
            if (thread == own)
                totals_pass(&profile->totals, time, region, callpath);
            stored_until = store(profile, true);
        }
        profile->finished = true;
        if (thread == own && stored_until) {
            own->file = profile->file;
            own->file.end = own->file.buffer + TOTALS_AT;
            own->time = stored_until;
            own->sink = thread_write_to_journal;
        }
        lock_release(&profile->lock);
    }
}
