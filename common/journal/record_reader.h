/* Reads the records of one file of a journal, whatever their blocks' encoding. */
#pragma once

#include "common/journal/block_reader.h"
#include "common/journal/columns.h"

struct record_reader {
    struct block_reader blocks; /* its `damaged` says that the records ended early */
    byte_vector window;
    size_t at;
    struct block waiting; /* of columns, which follow the window's records */
    struct column_reader columns;
    uint64_t time;
    bool ends_unfinished; /* within a record that was still being written */
};

/* As blocks_open. */
bool records_open(struct record_reader *reader, const char *path, struct stream stream, void *state,
                  size_t state_size);
/* For records_next. */
bool records_next_slowly(struct record_reader *reader, struct record *record);
void records_close(struct record_reader *reader);

/* False at the end. */
static inline __attribute__((always_inline)) bool records_next(struct record_reader *reader,
                                                               struct record *record)
{
    if (reader->window.count - reader->at < MAX_RECORD_SIZE ||
        reader->window.at[reader->at + 1] > MAX_RECORD_FIELDS)
        return records_next_slowly(reader, record);
    const unsigned char *at = reader->window.at + reader->at;
    at = decode_record(at, at[1], record);
    if (record->time > INT64_MAX - reader->time)
        return records_next_slowly(reader, record);
    reader->at = (size_t)(at - reader->window.at);
    record->time = reader->time += record->time;
    return true;
}
