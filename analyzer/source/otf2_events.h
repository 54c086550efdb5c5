/* Decodes the events of one location of an archive, with ids and times made global. */
#pragma once

#include "analyzer/source/local_definitions.h"

/* Set `definitions`, `local` and `file`, and leave the rest zero. */
struct event_reader {
    const struct definitions *definitions;
    struct record_file file;
    struct local_definitions local;
    bool is_stream; /* where one-sided records outside MPI are copies */
    uint64_t time;
    uint64_t count; /* events so far in this location */
};

/* Fills `events` with at most `room` of them; 0 at the end. `file.fault` says whether that came early. */
size_t event_reader_read(struct event_reader *reader, struct event *events, size_t room);
