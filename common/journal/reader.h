/* Reads one file of a journal, which may be damaged, or still be written to. */
#pragma once

#include "common/journal/layout.h"
#include "common/journal/records.h"

#include <stdbool.h>

struct record {
    unsigned kind;
    size_t count;
    uint64_t time;
    uint64_t fields[MAX_RECORD_FIELDS];
    const unsigned char *bytes; /* last until the next record is read */
    size_t size;
};

struct journal_reader {
    int descriptor;
    struct journal_head head;
    unsigned char *tail; /* the buffer as it was at the opening */
    uint64_t taken;      /* bytes of records moved into the window so far */
    unsigned char *window;
    size_t capacity, at, end;
    uint64_t time;
    bool damaged; /* the records ended early */
};

/* Reads the file's state, a struct that starts with a journal_head. False when the file is missing or no
 * journal; the state is then all zeros. Close the reader in either case. */
bool journal_open(struct journal_reader *reader, const char *path, void *state, size_t state_size);
/* Right after the opening: puts a profile's totals in their place among the thread's records. */
void journal_include_totals(struct journal_reader *reader, const struct thread_state *state);
/* False at the end. */
bool journal_next(struct journal_reader *reader, struct record *record);
void journal_close(struct journal_reader *reader);
