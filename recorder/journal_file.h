/* Writes one file of the journal, through a buffer that is a mapped part of that file. */
#pragma once

#include "common/journal/layout.h"

#include <stdbool.h>
#include <stddef.h>

enum { MIN_JOURNAL_BUFFER = 8 << 10 };

struct journal_file {
    unsigned char *cursor, *buffer, *end;
    struct journal_head *head;
    struct mapped_file *mapped;
};

/* Returns the file's state, which is zeroed but for its head, and stays mapped and locked for the life of the
 * process. NULL, with errno set, on failure. */
void *journal_file_create(struct journal_file *file, const char *path, size_t state_size, size_t buffer_size);
const char *journal_file_path(const struct journal_file *file);
size_t journal_file_buffer_size(const struct journal_file *file);

/* Makes what was written up to the cursor count. */
static inline void journal_file_commit(struct journal_file *file)
{
    __atomic_store_n(&file->head->written, file->head->spilled + (uint64_t)(file->cursor - file->buffer),
                     __ATOMIC_RELEASE);
}

/* Both set errno when they fail, and leave the file with what it had. */
/* Enlarges the buffer, which may move. Only before the first spill. */
bool journal_file_grow(struct journal_file *file, size_t buffer_size);
/* Empties the buffer with one write, and opens `room` bytes of it to new records. */
bool journal_file_spill(struct journal_file *file, size_t room);

/* Gives up the buffer. From now on there is room for one record, which goes nowhere. */
void journal_file_close(struct journal_file *file);
/* Whether it was closed, or has had a fault. */
bool journal_file_is_closed(const struct journal_file *file);

/* Sends the file to the disk, where other hosts can see it. */
void journal_file_sync(const char *path);

/* For the handler of SIGBUS. If the address lies in a journal file, puts plain memory in the place of what
 * failed and of the file's state, so that the file keeps what it had, and returns its path. */
const char *journal_file_detach(const void *address);
