/* Writes a location's event file, byte for byte as libotf2 would but for where a chunk ends. libotf2 takes
 * several times as long, and the job waits for this in MPI_Finalize. */
#pragma once

#include "common/events.h"

/* Readers clear a whole chunk for each location, so small ones serve them best. */
enum { EVENT_CHUNK_SIZE = 256 << 10 };

struct event_writer {
    unsigned char *buffer, *chunk, *cursor;
    int descriptor;
    int error;       /* the first */
    uint64_t offset; /* of the buffer, in the file */
    uint64_t time, count;
};

/* Both are false, with errno set, when anything since the opening failed. Close the writer in either case;
 * its count stays. */
bool event_writer_open(struct event_writer *writer, const char *path);
bool event_writer_close(struct event_writer *writer);

/* `writer` is a struct event_writer. Ids are OTF2's, and times must not go back. Not for EVENT_TOTALS: see
 * totals_notes.h. */
void write_event(void *writer, const struct event *event);
