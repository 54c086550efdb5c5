/* A profile: one thread's time, calls and bytes by call path, in place of its events. Ids are those of the
 * events around them. */
#pragma once

#include "common/vector.h"

#include <stdint.h>
#include <stdlib.h>

enum { MAX_RECORDED_COUNTERS = 8 };

struct total {
    uint64_t ticks, calls, failed_polls, poll_ticks, bytes_sent, bytes_received;
    uint64_t counters[MAX_RECORDED_COUNTERS]; /* what each gained */
};

/* A call or region, entered from one call path inside one region. Place 0 is outside everything. */
struct place {
    uint32_t enclosing; /* an earlier place */
    uint32_t region;
    uint32_t callpath; /* or ID_NONE */
    struct total own;
};

/* From leaving the place `previous` to entering `next`; 0 stands for the edge of the region around them. */
struct gap {
    uint32_t previous, next;
    struct total total;
};

/* The messages or one-sided operations to a peer, the bytes that they carried there, and those that they
 * fetched. */
struct peer_total {
    uint32_t scope, peer;
    bool in_window;
    uint64_t messages, bytes_to, bytes_from;
};

struct thread_totals {
    uint64_t begin, end;
    bool is_final;        /* else nothing is known of the time after `end` */
    uint64_t trace_bytes; /* what the events would take in OTF2 */
    uint32_t counter_count, metrics[MAX_RECORDED_COUNTERS];
    uint64_t first_values[MAX_RECORDED_COUNTERS];
    VECTOR(struct place) places;
    VECTOR(struct gap) gaps;
    VECTOR(struct peer_total) peers;
    VECTOR(uint32_t) throttled; /* regions */
    struct total flushing, unrecorded;
};

static inline bool total_is_empty(const struct total *total)
{
    return !total->ticks && !total->calls && !total->failed_polls;
}

static inline void thread_totals_free(struct thread_totals *totals)
{
    free(totals->places.at);
    free(totals->gaps.at);
    free(totals->peers.at);
    free(totals->throttled.at);
    *totals = (struct thread_totals){0};
}
