#include "recorder/mpi/skipped.h"

#include "recorder/mpi/mpi_thread.h"
#include "recorder/pause.h"
#include "recorder/survey/survey.h"

#include <stdlib.h>
#include <string.h>

typedef VECTOR(uint64_t) id_list;

enum { MAX_CHANNELS = MAX_TAGS_IN_A_NOTE };

void note_message(struct thread *thread, struct channel channel, uint64_t time, uint64_t value)
{
    record_attribute(thread, ATTRIBUTE_COMM, channel.scope);
    record_attribute(thread, ATTRIBUTE_PEER, channel.first);
    record_attribute(thread, ATTRIBUTE_TAG, channel.second);
    RECORD(thread, EVENT_NOTE, time, channel.note, value);
}

static void note_channel(struct thread *thread, struct channel channel, uint64_t time, uint64_t count)
{
    if (is_of_messages(channel)) {
        note_message(thread, channel, time, count);
        return;
    }
    if (channel.note == NOTE_SKIPPED_STARTS || channel.note == NOTE_SKIPPED_POSTS) {
        RECORD(thread, EVENT_GROUP_NOTE, time, channel.note, count, channel.scope, channel.first);
        return;
    }
    record_attribute(thread, channel.in_window ? ATTRIBUTE_WINDOW : ATTRIBUTE_COMM, channel.scope);
    if (channel.note == NOTE_SKIPPED_NEIGHBOR_COLLECTIVES) {
        record_attribute(thread, ATTRIBUTE_SOURCES, channel.first);
        record_attribute(thread, ATTRIBUTE_DESTINATIONS, channel.second);
    }
    RECORD(thread, EVENT_NOTE, time, channel.note, count);
}

/* Takes the counts of the tags that follow this one, as long as they are equal, and returns how many tags
 * that makes. Programs that use a tag for each step would otherwise need a note for each. */
static uint32_t take_run_of_tags(struct mpi_thread *mpi, struct channel channel, uint64_t count)
{
    uint32_t tags = 1;
    for (; tags < MAX_TAGS_IN_A_NOTE; tags++) {
        channel.second++;
        const uint32_t next = string_table_find_bytes(&mpi->skipped_channels, &channel, sizeof channel);
        if (next == ID_NONE || mpi->skipped_counts.at[next] != count)
            break;
        mpi->skipped_counts.at[next] = 0;
    }
    return tags;
}

static void note_counts(struct thread *thread, struct mpi_thread *mpi, uint64_t time)
{
    for (uint32_t i = 0; i < mpi->skipped_counts.count; i++) {
        const uint64_t count = mpi->skipped_counts.at[i];
        if (!count)
            continue;
        mpi->skipped_counts.at[i] = 0;
        struct channel channel;
        memcpy(&channel, string_table_text(&mpi->skipped_channels, i), sizeof channel);
        const uint32_t tags =
            is_of_messages(channel) && count <= INT32_MAX ? take_run_of_tags(mpi, channel, count) : 1;
        if (tags > 1)
            record_attribute(thread, ATTRIBUTE_TAGS, tags);
        note_channel(thread, channel, time, count);
    }
    mpi->skipped_counts.count = 0;
    string_table_free(&mpi->skipped_channels);
}

void count_skipped(const struct call *call, struct channel channel)
{
    struct mpi_thread *mpi = mpi_of(call->thread);
    if (pauses.for_good || settings.profile)
        return;
    lock_if_concurrent(&mpi->lock);
    /* Not within a recorded call, whose attributes may be waiting for their record. */
    if (mpi->skipped_counts.count >= MAX_CHANNELS && !call->recorded)
        note_counts(call->thread, mpi, call->leave);
    const uint32_t index = string_table_add_bytes(&mpi->skipped_channels, &channel, sizeof channel);
    const bool counted =
        index != ID_NONE && (index < mpi->skipped_counts.count || VECTOR_PUSH(&mpi->skipped_counts, 0));
    if (counted)
        mpi->skipped_counts.at[index]++;
    unlock_if_concurrent(&mpi->lock);
    recording_had_memory(counted);
}

struct position positions[POSITION_SLOTS];
static pthread_mutex_t positions_lock = PTHREAD_MUTEX_INITIALIZER;

/* Returns the count before, or ID_NONE. */
static uint32_t advance(uint64_t key, uint32_t step)
{
    enum { MOST_PROBES = 16 };
    const uint32_t check = position_check(key);
    uint32_t before = ID_NONE;
    lock_if_concurrent(&positions_lock);
    for (uint64_t at = key; at != key + MOST_PROBES && before == ID_NONE; at++)
        if (positions[at % POSITION_SLOTS].check == check || !positions[at % POSITION_SLOTS].check) {
            positions[at % POSITION_SLOTS].check = check;
            before = positions[at % POSITION_SLOTS].count & INT32_MAX;
            positions[at % POSITION_SLOTS].count += step;
        }
    unlock_if_concurrent(&positions_lock);
    return before;
}

void count_position_slowly(const struct call *call, struct channel channel, bool is_recorded)
{
    /* Before the survey begins, the recorder only measures its own cost. */
    if (!call->thread->index && !is_surveyed(call->thread))
        return;
    const uint64_t key = position_key(channel);
    const uint32_t position = advance(key, 1);
    if (!is_recorded || position == ID_NONE)
        return;
    if (channel.note != NOTE_SKIPPED_RECEIVES && is_surveyed(call->thread))
        survey_note_start(call->thread, is_of_messages(channel) ? START_OF_MESSAGE : START_OF_COLLECTIVE,
                          key);
    if (is_of_messages(channel))
        record_attribute(call->thread, ATTRIBUTE_POSITION, position);
    else
        note_channel(call->thread, channel, 0, position);
}

void note_next_position(const struct call *call, struct channel channel)
{
    const uint32_t position = advance(position_key(channel), 0);
    if (position != ID_NONE)
        record_attribute(call->thread, ATTRIBUTE_POSITION, position);
}

static void adopt_open_receives(struct mpi_thread *mpi, id_list *ids)
{
    for (size_t i = 0; i < mpi->requests.slots.count; i++) {
        struct request *request = &mpi->requests.slots.at[i].request;
        if (mpi->requests.slots.at[i].address && request->kind == REQUEST_RECEIVE && request->active &&
            !request->recorded)
            request->recorded = recording_had_memory(VECTOR_PUSH(ids, request->id));
    }
}

static int by_id(const void *one, const void *other)
{
    const uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

void note_what_was_skipped(struct thread *thread)
{
    id_list receives = {0};
    mpi_of(thread)->resumed = false;
    for (uint32_t i = 0; i < thread_count(); i++) {
        struct mpi_thread *mpi = mpi_of(thread_at(i));
        if (!mpi)
            continue;
        lock_if_concurrent(&mpi->lock);
        note_counts(thread, mpi, 0);
        adopt_open_receives(mpi, &receives);
        unlock_if_concurrent(&mpi->lock);
    }
    /* A thread's ids rise in posting order. */
    if (receives.count)
        qsort(receives.at, receives.count, sizeof *receives.at, by_id);
    for (size_t i = 0; i < receives.count; i++)
        RECORD(thread, EVENT_IRECV_REQUEST, 0, receives.at[i]);
    free(receives.at);
    journal_file_commit(&thread->file);
}
