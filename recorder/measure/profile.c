#include "recorder/measure/profile.h"

#include "common/journal/blocks.h"
#include "common/journal/totals_block.h"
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
    struct journal_file file; /* the real one */
    struct thread_state *state;
    struct journal_head head;
    unsigned char buffer[64 << 10];
};

/* NULL unless the thread's records go to totals. */
static struct profile *profile_of(const struct thread *thread)
{
    return thread->of_module[SLOT_OF_profile];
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

static bool store(struct profile *profile, bool is_final)
{
    byte_vector content = {0}, block = {0};
    profile->totals.sums.is_final = is_final;
    const bool stored =
        recording_had_memory(!profile->totals.out_of_memory &&
                             totals_encode(&profile->totals.sums, &content) &&
                             block_append(&block, (struct block_header){.content = BLOCK_TOTALS}, content.at,
                                          content.count)) &&
        block.at && replace_totals(profile, block.at, block.count);
    free(content.at);
    free(block.at);
    return stored;
}

static void add_up(struct thread *thread)
{
    const int saved_errno = errno;
    struct profile *profile = profile_of(thread);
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
    if (!settings.profile || profile_of(thread))
        return;
    struct profile *profile = calloc(1, sizeof *profile);
    if (!profile) {
        recording_had_memory(false);
        return;
    }
    counters_take(thread, time);
    thread_record(thread, EVENT_TOTALS, time, NULL, 0);
    profile->file = thread->file;
    profile->state = thread->state;
    totals_begin(&profile->totals, thread->file.time);
    if (!thread->index)
        totals_pass(&profile->totals, thread->file.time, thread->state->region, thread->state->callpath);
    struct thread_totals *sums = &profile->totals.sums;
    for (; sums->counter_count < counter_count; sums->counter_count++) {
        sums->metrics[sums->counter_count] = counter_definition(sums->counter_count);
        sums->first_values[sums->counter_count] = counter_value(thread, sums->counter_count);
    }
    /* The record that calls for the totals counts only once there are some. */
    if (store(profile, false))
        journal_file_commit(&profile->file);

    thread->file.cursor = thread->file.buffer = profile->buffer;
    thread->file.end = profile->buffer + sizeof profile->buffer;
    thread->file.due = thread->file.end - ROOM_BETWEEN_CALLS;
    thread->file.head = &profile->head;
    thread->sink = add_up;
    if (COUNTING)
        counters_record(thread, 0);
    thread->of_module[SLOT_OF_profile] = profile;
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
    struct profile *profile = profile_of(thread);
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
        bool stored = false;
        if (!profile->finished) {
            /* Another thread may still be in an instrumented function, and writing beyond what it committed.
             */
            totals_add_records(&profile->totals, profile->buffer,
                               profile->buffer + __atomic_load_n(&profile->head.written, __ATOMIC_ACQUIRE));
            if (thread == own)
                totals_pass(&profile->totals, time, region, callpath);
            stored = store(profile, true);
        }
        profile->finished = true;
        if (thread == own && stored) {
            own->file = profile->file;
            own->file.end = own->file.buffer + TOTALS_AT;
            own->file.due = own->file.end - ROOM_BETWEEN_CALLS;
            own->sink = thread_write_to_journal;
        }
        lock_release(&profile->lock);
    }
}
