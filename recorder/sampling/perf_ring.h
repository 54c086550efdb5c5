/* A perf event of one thread, whose records the kernel leaves in shared memory. */
#pragma once

#include "recorder/callpath/snapshot.h"

#include <sys/types.h>

/* All zeros is closed. */
struct perf_ring {
    struct perf_event_mmap_page *head;
    size_t size; /* of the records' part */
    uint64_t read_at, read_end;
    /* The mapping keeps the event alive, so a descriptor is kept only to wait for it. */
    bool has_descriptor;
    int descriptor;
    uint64_t id;
    bool sees_kernel;
};

enum ring_record_kind {
    RING_SAMPLE,
    RING_KERNEL_SAMPLE,
    RING_SWITCH_IN,
    RING_PREEMPTED,
    RING_BLOCKED,
    RING_LOST
};

struct ring_record {
    enum ring_record_kind kind;
    uint64_t nanoseconds;     /* of CLOCK_MONOTONIC */
    uint32_t cpu;             /* of a sample */
    struct snapshot snapshot; /* of a sample; its stack lasts until the next record is read */
};

/* Samples by the thread's time on a core, and logs its switches. Both openers return 0 or an errno. */
int ring_open_clock(struct perf_ring *ring, pid_t thread_id, uint64_t period_nanoseconds, bool to_wait_for);
/* Holds one sample, of a page fault. */
int ring_open_faults(struct perf_ring *ring, pid_t thread_id);
void ring_drop_descriptor(struct perf_ring *ring);
void ring_close(struct perf_ring *ring);

/* Starts on the records that are there. Returns whether the ring was so full that later ones may be lost. */
bool ring_begin(struct perf_ring *ring);
/* False after the last, when their room is given back. */
bool ring_next(struct perf_ring *ring, struct ring_record *record);
/* Whether records have come since ring_begin. */
bool ring_has_news(const struct perf_ring *ring);
