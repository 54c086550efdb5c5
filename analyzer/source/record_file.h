/* Walks the chunks of an OTF2 event or definition file, plain or packed.
 * libotf2 is not used for reading: on a short or corrupt file it reads stale memory, loops or crashes. */
#pragma once

#include "analyzer/source/cursor.h"
#include "analyzer/support/table.h"

enum { RECORD_END_OF_CHUNK = 0, RECORD_END_OF_BUFFER = 1, RECORD_END_OF_FILE = 2 };

/* All zeros is ready to open; the buffer is kept from one file to the next. */
struct record_file {
    struct cursor cursor; /* over the rest of the current chunk */
    const char *fault;    /* why the file ended early, such as "is cut short"; NULL if it did not */
    uint64_t last_event;  /* the number of the chunk's last event, by its header */
    bool ended;

    struct packed_reader *reader;
    size_t chunk_size;
    bool short_chunk;
    TABLE(uint8_t) buffer;
};

/* A file that cannot be opened has a fault, and no records. */
void record_file_open(struct record_file *file, const char *path, size_t chunk_size);
void record_file_close(struct record_file *file);
void record_file_free(struct record_file *file);

/* Ends the file at a record that makes no sense. */
void record_file_reject(struct record_file *file);
/* For record_file_next. */
uint8_t record_file_next_chunk(struct record_file *file);

/* The next record's type, with the cursor behind it; 0 at the end. */
static inline uint8_t record_file_next(struct record_file *file)
{
    if (file->cursor.at<file->cursor.end && * file->cursor.at> RECORD_END_OF_FILE)
        return *file->cursor.at++;
    return record_file_next_chunk(file);
}
