/* Writes one file of the journal, through a buffer that is a mapped part of that file. */
#pragma once

#include "common/journal/layout.h"

#include <stdbool.h>
#include <stddef.h>

enum { JOURNAL_BUFFER_LEAST = 16 << 10 };

struct journal_file {
    unsigned char *cursor, *buffer, *end;
    struct journal_head *head;
    char *path;
    bool failed; /* records go nowhere now */
};

/* Returns the file's state, which is zeroed but for its head, and stays mapped and locked for the life of the
 * process. NULL, with errno set, on failure. */
void *journal_file_create(struct journal_file *file, const char *path, size_t state_size, size_t buffer_size);

/* Makes what was written up to the cursor count. */
static inline void journal_file_commit(struct journal_file *file)
{
    __atomic_store_n(&file->head->written, file->head->spilled + (uint64_t)(file->cursor - file->buffer),
                     __ATOMIC_RELEASE);
}

/* Empties the buffer with one write. If that fails, the file keeps what it had, errno is set, and the buffer
 * is replaced by one whose contents are dropped. */
bool journal_file_spill(struct journal_file *file);
/* Sends the mapped part to the disk, where other hosts can see it. Any thread may call this. */
void journal_file_sync(struct journal_head *head);
