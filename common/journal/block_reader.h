/* Reads the blocks of one file of a journal, which may be sealed, damaged, or still be written to. */
#pragma once

#include "common/journal/blocks.h"

struct block_reader {
    int descriptor;
    struct stream stream;
    uint64_t base, size; /* where the file lies in that of a host; its own offsets count from there */
    struct journal_head head;
    uint64_t index_at; /* of a sealed file; else 0 */
    byte_vector input; /* holds the file up to `offset`, or the tail */
    size_t at;
    uint64_t offset;
    uint64_t taken;     /* of the head's `written` */
    byte_vector tail;   /* the buffer as it was at the opening */
    byte_vector totals; /* the content of that block */
    bool in_tail, ended;
    bool damaged;
};

/* Reads the file's state, a struct that starts with a journal_head. False when the file is missing or no
 * journal; the state is then all zeros. Close the reader in either case. */
bool blocks_open(struct block_reader *reader, const char *path, struct stream stream, void *state,
                 size_t state_size);
/* Gives the next block of records, which lasts until the next call. False at the end. */
bool blocks_next(struct block_reader *reader, struct block *block);
/* Fills `totals`, once the first records were read. False when there are none, or they are damaged. */
bool blocks_find_totals(struct block_reader *reader);
void blocks_close(struct block_reader *reader);

/* Only the state, as blocks_open gives it. */
bool journal_read_state(const char *path, struct stream stream, void *state, size_t state_size);
