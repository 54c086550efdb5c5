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
/* False at the end. */
bool records_next(struct record_reader *reader, struct record *record);
void records_close(struct record_reader *reader);
