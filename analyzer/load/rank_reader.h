/* Reads the owned ranks' files into the trace, one location at a time. */
#pragma once

#include "analyzer/load/measure_reader.h"
#include "analyzer/load/thread_reader.h"
#include "analyzer/load/traffic_builder.h"

struct rank_reader {
    struct event_reader events;
    struct timeline_builder timeline;
    struct traffic_builder traffic;
    struct measure_reader measures;
    struct thread_reader threads;
    bool with_local_definitions;
};

void rank_reader_start(struct rank_reader *reader, struct trace *trace, bool with_local_definitions);
/* Damage becomes a problem of the trace. False, after fail_later, only beyond a limit. */
bool read_rank(struct rank_reader *reader, uint32_t rank);
void rank_reader_free(struct rank_reader *reader);
