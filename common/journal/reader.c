#include "common/journal/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WINDOW_SIZE = 1 << 20, SNAPSHOT_TRIES = 8 };

static size_t read_at(int descriptor, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        const ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}

static bool is_sound(const struct journal_head *head, size_t state_size)
{
    return memcmp(head->magic, JOURNAL_MAGIC, sizeof head->magic) == 0 && head->version == JOURNAL_VERSION &&
           head->buffer_at >= state_size && head->buffer_at <= MAX_JOURNAL_BUFFER &&
           head->buffer_size <= MAX_JOURNAL_BUFFER && head->spilled <= INT64_MAX / 2;
}

/* Copies the buffer. False when a running job spilled it meanwhile. */
static bool take_tail(struct journal_reader *reader)
{
    struct journal_head *head = &reader->head, later;
    const uint64_t size = head->written - head->spilled;
    free(reader->tail);
    reader->tail = size <= head->buffer_size ? malloc(size + 1) : NULL;
    const size_t got = reader->tail ? read_at(reader->descriptor, reader->tail, size, head->buffer_at) : 0;
    const bool steady = read_at(reader->descriptor, &later, sizeof later, 0) == sizeof later &&
                        later.spilled == head->spilled;
    reader->damaged = steady && got != size;
    head->written = head->spilled + (steady ? got : 0);
    return steady;
}

bool journal_open(struct journal_reader *reader, const char *path, void *state, size_t state_size)
{
    *reader = (struct journal_reader){.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    for (int tries = 1; reader->descriptor >= 0; tries++) {
        if (read_at(reader->descriptor, state, state_size, 0) != state_size || !is_sound(state, state_size))
            break;
        memcpy(&reader->head, state, sizeof reader->head);
        if (take_tail(reader) || tries == SNAPSHOT_TRIES)
            return true;
    }
    memset(state, 0, state_size);
    reader->head = (struct journal_head){0};
    return false;
}

/* A running job may have replaced them twice while they were read, and so have overwritten them. */
void journal_include_totals(struct journal_reader *reader, const struct thread_state *state)
{
    struct journal_head *head = &reader->head;
    const size_t before = state->totals_after, size = head->written;
    uint64_t totals = state->totals;
    for (int tries = 0; totals && reader->tail && !head->spilled && before <= size && tries < SNAPSHOT_TRIES;
         tries++) {
        const uint64_t read = totals, added = (uint32_t)totals;
        unsigned char *joined = added <= MAX_JOURNAL_BUFFER ? malloc(size + added + 1) : NULL;
        const bool got = joined && read_at(reader->descriptor, joined + before, added,
                                           head->buffer_at + (totals >> 32)) == added;
        read_at(reader->descriptor, &totals, sizeof totals, offsetof(struct thread_state, totals));
        if (got && totals == read) {
            memcpy(joined, reader->tail, before);
            memcpy(joined + before + added, reader->tail + before, size - before);
            free(reader->tail);
            reader->tail = joined;
            head->written += added;
            return;
        }
        free(joined);
    }
    reader->damaged |= totals != 0;
}

static size_t take(struct journal_reader *reader, unsigned char *bytes, size_t room)
{
    struct journal_head *head = &reader->head;
    const bool spilled = reader->taken < head->spilled;
    const uint64_t left = (spilled ? head->spilled : head->written) - reader->taken;
    size_t size = left < room ? left : room;
    if (spilled)
        size = read_at(reader->descriptor, bytes, size, head->buffer_at + head->buffer_size + reader->taken);
    else
        memcpy(bytes, reader->tail + (reader->taken - head->spilled), size);
    if (!size) {
        reader->damaged = true;
        head->written = reader->taken;
    }
    reader->taken += size;
    return size;
}

/* Brings `wanted` bytes into the window, or all that are left. Zeros follow, so a number always ends. */
static bool fill(struct journal_reader *reader, size_t wanted)
{
    if (reader->window && reader->taken == reader->head.written)
        return true;
    const size_t capacity = wanted > WINDOW_SIZE ? wanted : WINDOW_SIZE;
    if (capacity > reader->capacity || !reader->window) {
        unsigned char *larger = realloc(reader->window, capacity + MAX_RECORD_SIZE);
        if (!larger)
            return false;
        reader->window = larger;
        reader->capacity = capacity;
    }
    reader->end -= reader->at;
    memmove(reader->window, reader->window + reader->at, reader->end);
    reader->at = 0;
    while (reader->end < wanted && reader->taken < reader->head.written)
        reader->end += take(reader, reader->window + reader->end, reader->capacity - reader->end);
    memset(reader->window + reader->end, 0, MAX_RECORD_SIZE);
    return true;
}

static bool give_up(struct journal_reader *reader)
{
    reader->damaged = true;
    reader->at = reader->end;
    reader->head.written = reader->taken;
    return false;
}

static bool take_bytes(struct journal_reader *reader, struct record *record)
{
    if (!record->count || record->fields[record->count - 1] > MAX_RECORD_BYTES)
        return give_up(reader);
    record->size = record->fields[--record->count];
    if (reader->end - reader->at < record->size &&
        (!fill(reader, record->size) || reader->end - reader->at < record->size))
        return give_up(reader);
    record->bytes = reader->window + reader->at;
    reader->at += record->size;
    return true;
}

bool journal_next(struct journal_reader *reader, struct record *record)
{
    if (reader->end - reader->at < MAX_RECORD_SIZE && !fill(reader, MAX_RECORD_SIZE))
        return give_up(reader);
    if (reader->at == reader->end)
        return false;

    const unsigned char *at = reader->window + reader->at;
    const bool has_bytes = at[1] & RECORD_HAS_BYTES;
    const size_t count = at[1] & ~RECORD_HAS_BYTES;
    if (count > MAX_RECORD_FIELDS)
        return give_up(reader);
    record->kind = at[0];
    record->count = count;
    record->bytes = at;
    record->size = 0;
    uint64_t ticks;
    at = decode_number(at + 2, &ticks);
    for (size_t i = 0; i < count; i++)
        at = decode_number(at, &record->fields[i]);
    if (at > reader->window + reader->end || ticks > INT64_MAX - reader->time)
        return give_up(reader);
    reader->at = (size_t)(at - reader->window);
    record->time = reader->time += ticks;
    return !has_bytes || take_bytes(reader, record);
}

void journal_close(struct journal_reader *reader)
{
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    free(reader->tail);
    free(reader->window);
    *reader = (struct journal_reader){.descriptor = -1};
}
