/* Reads the owned ranks' files into the trace, one location at a time. */
#pragma once

#include "analyzer/load/device_reader.h"
#include "analyzer/load/measure_reader.h"
#include "analyzer/load/thread_reader.h"
#include "analyzer/load/traffic_builder.h"
#include "analyzer/source/source.h"
#include "common/otf2/totals_notes.h"

struct rank_reader {
    struct source *source;
    struct timeline_builder timeline;
    struct traffic_builder traffic;
    struct measure_reader measures;
    struct thread_reader threads;
    struct device_reader devices;
    struct notes_reader notes;
    bool is_stream; /* the location at hand */
};

void rank_reader_start(struct rank_reader *reader, struct trace *trace, struct source *source);
/* Damage becomes a problem of the trace. False, after fail_later, only beyond a limit. */
bool read_rank(struct rank_reader *reader, uint32_t rank);
void rank_reader_free(struct rank_reader *reader);
