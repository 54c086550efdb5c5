#include "common/journal/record_reader.h"

#include <stdlib.h>

bool records_open(struct record_reader *reader, const char *path, struct stream stream, void *state,
                  size_t state_size)
{
    *reader = (struct record_reader){0};
    return blocks_open(&reader->blocks, path, stream, state, state_size);
}

static bool give_up(struct record_reader *reader)
{
    reader->blocks.damaged = !reader->ends_unfinished;
    reader->blocks.ended = true;
    reader->at = reader->window.count;
    reader->waiting.bytes = reader->columns.next = reader->columns.end = NULL;
    return false;
}

/* Brings `wanted` bytes into the window, or all that come before the end or a block of columns. */
static bool fill(struct record_reader *reader, size_t wanted)
{
    byte_vector *window = &reader->window;
    window->count -= reader->at;
    if (window->count)
        memmove(window->at, window->at + reader->at, window->count);
    reader->at = 0;
    for (struct block block;
         window->count < wanted && !reader->waiting.bytes && blocks_next(&reader->blocks, &block);)
        if (block.header.encoding == ENCODING_COLUMNS)
            reader->waiting = block;
        else if (!block_unpack(&block, window))
            return false;
    return pad_records(window);
}

/* A rank's record may span a spill, and a kill or a reader may come between its two parts. Always false. */
static bool end_within_record(struct record_reader *reader)
{
    const struct block_reader *blocks = &reader->blocks;
    reader->ends_unfinished = blocks->stream.thread == ID_NONE && blocks->head.version == JOURNAL_VERSION &&
                              !blocks->index_at && !blocks->damaged && blocks->taken == blocks->head.written;
    return false;
}

static bool take_bytes(struct record_reader *reader, struct record *record)
{
    if (!record->count || record->fields[record->count - 1] > MAX_RECORD_BYTES)
        return false;
    record->size = record->fields[--record->count];
    if (reader->window.count - reader->at < record->size &&
        (!fill(reader, record->size) || reader->window.count < record->size))
        return end_within_record(reader);
    record->bytes = reader->window.at + reader->at;
    reader->at += record->size;
    return true;
}

/* The record's time is the ticks since the one before. */
static bool take_from_window(struct record_reader *reader, struct record *record)
{
    const unsigned char *at = reader->window.at + reader->at;
    const bool has_bytes = at[1] & RECORD_HAS_BYTES;
    const size_t count = at[1] & ~RECORD_HAS_BYTES;
    if (count > MAX_RECORD_FIELDS)
        return false;
    at = decode_record(at, count, record);
    if (at > reader->window.at + reader->window.count)
        return end_within_record(reader);
    reader->at = (size_t)(at - reader->window.at);
    return !has_bytes || take_bytes(reader, record);
}

static bool start_columns(struct record_reader *reader)
{
    const struct block block = reader->waiting;
    reader->waiting.bytes = NULL;
    reader->columns.content.count = 0;
    return block_unpack(&block, &reader->columns.content) && columns_start(&reader->columns);
}

static bool has_columns(const struct record_reader *reader)
{
    return reader->columns.next < reader->columns.end;
}

bool records_next_slowly(struct record_reader *reader, struct record *record)
{
    while (!has_columns(reader) && reader->window.count - reader->at < MAX_RECORD_SIZE) {
        if (!fill(reader, MAX_RECORD_SIZE))
            return give_up(reader);
        if (reader->window.count)
            break;
        if (!reader->waiting.bytes)
            return false;
        if (!start_columns(reader))
            return give_up(reader);
    }
    if (!(has_columns(reader) ? columns_next(&reader->columns, record) : take_from_window(reader, record)) ||
        record->time > INT64_MAX - reader->time)
        return give_up(reader);
    record->time = reader->time += record->time;
    return true;
}

void records_close(struct record_reader *reader)
{
    blocks_close(&reader->blocks);
    columns_free(&reader->columns);
    free(reader->window.at);
    *reader = (struct record_reader){.blocks = reader->blocks};
}
