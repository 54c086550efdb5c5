/* Adds up one thread's journal records by call path, in the way that the analyzer adds up a trace. */
#pragma once

#include "common/id_map.h"
#include "recorder/measure/counters.h"

enum { KNOWN_ENTRIES = 1024 };

/* Which place and gap an Enter meant, the last time that it followed this place. */
struct known_entry {
    uint32_t previous, region, callpath;
    uint32_t place, gap;
};

/* Start with all zeros and totals_begin. */
struct totals {
    struct thread_totals sums; /* their `end` is as far as time has been counted */
    uint64_t time;             /* of the last record */
    bool out_of_memory;

    struct id_map sites, place_ids, gap_ids, peer_ids;
    struct id_map collectives, file_operations; /* unfinished ones, to the place that started each */
    uint32_t current, previous;
    struct total unplaced; /* since the last Enter or Leave */
    uint64_t counter_values[MAX_RECORDED_COUNTERS];
    size_t next_counter;
    bool has_counter_values, paused;
    struct {
        uint64_t time, fields[MAX_RECORD_FIELDS], counters[MAX_RECORDED_COUNTERS];
        size_t count;
    } polls;               /* a run that waits for the counters after it */
    struct event event;    /* the last of traffic */
    uint32_t named_region; /* by the last attribute */
    struct known_entry entries[KNOWN_ENTRIES];
};

void totals_begin(struct totals *totals, uint64_t time);
void totals_free(struct totals *totals);
/* The bytes are whole records, which continue from `time`. */
void totals_add_records(struct totals *totals, const unsigned char *bytes, const unsigned char *end);
/* Makes a call that is itself left out, MPI_Init or MPI_Finalize, the edge of a gap at this time. */
void totals_pass(struct totals *totals, uint64_t time, uint32_t region, uint32_t callpath);
