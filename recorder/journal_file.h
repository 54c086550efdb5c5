/* Writes one file of the journal, through a buffer that is a mapped part of that file. */
#pragma once

#include "common/journal/records.h"

#include <stdbool.h>
#include <stddef.h>

enum { MIN_JOURNAL_BUFFER = 8 << 10 };
/* Between calls, the buffer is spilled while it still has this much room, so few calls are split by a spill.
 */
enum { ROOM_BETWEEN_CALLS = 4 * MAX_RECORD_SIZE };

struct journal_file {
    unsigned char *cursor, *buffer, *end;
    unsigned char *due;   /* with the cursor beyond this, the block is full, or the buffer nearly */
    unsigned char *block; /* the open one */
    struct journal_head *head;
    uint64_t time;       /* of the last record */
    uint64_t block_time; /* of the record before the open block */
    struct mapped_file *mapped;
};

/* Returns the file's state, which is zeroed but for its head, and stays mapped and locked for the life of the
 * process. NULL, with errno set, on failure. */
void *journal_file_create(struct journal_file *file, const char *path, struct stream stream,
                          size_t state_size, size_t buffer_size);
/* A file that is closed from the start. False when memory ran out. */
bool journal_file_create_closed(struct journal_file *file);
const char *journal_file_path(const struct journal_file *file);
size_t journal_file_buffer_size(const struct journal_file *file);

/* Makes what was written up to the cursor count. */
static inline void journal_file_commit(struct journal_file *file)
{
    __atomic_store_n(&file->head->written, file->head->spilled + (uint64_t)(file->cursor - file->buffer),
                     __ATOMIC_RELEASE);
}

/* Closes the block, which gives it its checksum, and opens the next, if there is room for that. */
void journal_file_end_block(struct journal_file *file);
/* Takes all records back. Only before the first spill. */
void journal_file_rewind(struct journal_file *file);
/* The bytes that spills have taken on disk. */
uint64_t journal_file_stored(const struct journal_file *file);

/* Both set errno when they fail, and leave the file with what it had. */
/* Enlarges the buffer, which may move. Only before the first spill. */
bool journal_file_grow(struct journal_file *file, size_t buffer_size);
/* Empties the buffer with one write, and opens `room` bytes of it to new records. Only a thread's records are
 * compressed, and only where `malloc` is safe. */
bool journal_file_spill(struct journal_file *file, size_t room, bool compress);

/* Gives up the buffer. From now on there is room for one record, which goes nowhere. */
void journal_file_close(struct journal_file *file);
/* Whether it was closed, or has had a fault. */
bool journal_file_is_closed(const struct journal_file *file);

/* Sends the file to the disk, where other hosts can see it. */
void journal_file_sync(const char *path);

/* For the handler of SIGBUS. If the address lies in a journal file, puts plain memory in the place of what
 * failed and of the file's state, so that the file keeps what it had, and returns its path. */
const char *journal_file_detach(const void *address);
