/* Adds up one thread's journal records by call path, in the way that the analyzer adds up a trace. */
#pragma once

#include "common/id_map.h"
#include "recorder/measure/counters.h"

struct total {
    uint64_t ticks, calls, failed_polls, poll_ticks, bytes_sent, bytes_received;
    uint64_t counters[MAX_RECORDED_COUNTERS];
};

/* A call or region, entered from one call path inside one region. Place 0 is outside everything. */
struct place {
    uint32_t enclosing, region;
    uint32_t callpath; /* as an Enter record has it */
    struct total own;
};

/* From leaving `previous` to entering `next`; 0 stands for the edge of the region around them. */
struct gap {
    uint32_t previous, next;
    struct total total;
};

struct link {
    uint32_t scope, peer;
    bool in_window;
    uint64_t messages, bytes_to, bytes_from;
};

/* Start with totals_begin. */
struct totals {
    VECTOR(struct place) places;
    VECTOR(struct gap) gaps;
    VECTOR(struct link) links;
    VECTOR(uint32_t) throttled; /* regions */
    struct total flushing, unrecorded;
    uint64_t trace_bytes; /* what these records would take in OTF2 */
    uint64_t time;        /* of the last record */
    bool out_of_memory;

    struct id_map sites, place_ids, gap_ids, link_ids;
    struct id_map collectives, file_operations; /* unfinished ones, to the place that started each */
    uint32_t current, previous;
    uint64_t counted_until;
    struct total unplaced; /* since the last Enter or Leave */
    uint64_t counter_values[MAX_RECORDED_COUNTERS];
    size_t next_counter;
    bool has_counter_values, paused;
    struct {
        uint64_t time, fields[MAX_RECORD_FIELDS], counters[MAX_RECORDED_COUNTERS];
        size_t count;
    } polls;               /* a run that waits for the counters after it */
    uint32_t named_region; /* by the last attribute */
};

void totals_begin(struct totals *totals, uint64_t time);
void totals_free(struct totals *totals);
/* The bytes are whole records, which continue from `time`. */
void totals_add_records(struct totals *totals, const unsigned char *bytes, const unsigned char *end);
/* Makes a call that is itself left out, MPI_Init or MPI_Finalize, the edge of a gap at this time. */
void totals_pass(struct totals *totals, uint64_t time, uint32_t region, uint32_t callpath);
