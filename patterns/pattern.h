/* A wait-state pattern: what it is called, what it means, and how much of a call it claims.
 * Nothing here knows about traces or MPI; docs/patterns.md has the definitions. */
#pragma once

#include "patterns/match.h"

#include <stddef.h>

/* A call that fits several patterns books them in this order, each less what the earlier ones took. */
#define PATTERNS(X)                                                   \
    X(LATE_SENDER, late_sender)                                       \
    X(WRONG_ORDER, wrong_order)                                       \
    X(LATE_RECEIVER, late_receiver)                                   \
    X(WAIT_AT_PROBE, wait_at_probe)                                   \
    X(WAIT_IN_POLLING, wait_in_polling)                               \
    X(WAIT_AT_BARRIER, wait_at_barrier)                               \
    X(BARRIER_COMPLETION, barrier_completion)                         \
    X(WAIT_AT_NXN, wait_at_nxn)                                       \
    X(NXN_COMPLETION, nxn_completion)                                 \
    X(LATE_BROADCAST, late_broadcast)                                 \
    X(EARLY_REDUCE, early_reduce)                                     \
    X(EARLY_SCAN, early_scan)                                         \
    X(WAIT_AT_NONBLOCKING_COLLECTIVE, wait_at_nonblocking_collective) \
    X(WAIT_AT_NEIGHBOR_COLLECTIVE, wait_at_neighbor_collective)       \
    X(WAIT_AT_COMM_CREATE, wait_at_comm_create)                       \
    X(WAIT_AT_COLLECTIVE_IO, wait_at_collective_io)                   \
    X(WAIT_AT_FINALIZE, wait_at_finalize)                             \
    X(WAIT_AT_WIN_CREATE, wait_at_win_create)                         \
    X(WAIT_AT_WIN_FREE, wait_at_win_free)                             \
    X(WAIT_AT_FENCE, wait_at_fence)                                   \
    X(EARLY_FENCE, early_fence)                                       \
    X(LATE_POST, late_post)                                           \
    X(EARLY_TRANSFER, early_transfer)                                 \
    X(EARLY_WAIT, early_wait)                                         \
    X(LATE_COMPLETE, late_complete)                                   \
    X(LOCK_CONTENTION, lock_contention)                               \
    X(WAIT_FOR_PROGRESS, wait_for_progress)                           \
    X(OMP_WAIT_AT_BARRIER, omp_wait_at_barrier)                       \
    X(OMP_LOCK_CONTENTION, omp_lock_contention)                       \
    X(OMP_WAIT_AT_TASKWAIT, omp_wait_at_taskwait)                     \
    X(OMP_IDLE_THREADS, omp_idle_threads)                             \
    X(WAIT_FOR_DEVICE, wait_for_device)                               \
    X(DEVICE_IDLE, device_idle)

#define PATTERN_ID(id, name) PATTERN_##id,
enum pattern_id { PATTERNS(PATTERN_ID) PATTERN_COUNT };
#undef PATTERN_ID

struct pattern {
    const char *id;               /* as in report.json */
    const struct pattern *parent; /* the pattern that this one is a share of, or NULL */
    const char *title;
    const char *meaning; /* one sentence, for a reader who has never heard of the pattern */
    const char *advice;  /* one sentence */
    bool completion;     /* reported, but not waiting */
    /* The cause is what the late rank did during the wait, not since the two last synchronized. */
    bool caused_by_concurrent_work;
    /* The cause is the awaited call itself, and one call may wait for several in turn. */
    bool caused_by_awaited_call;
    bool between_threads; /* of one rank */
    bool of_device;       /* between a rank and its device */
    enum match_kind applies_to;
    struct wait_interval (*measure)(const struct match *match);
};

#define PATTERN_DECLARATION(id, name) extern const struct pattern name##_pattern;
PATTERNS(PATTERN_DECLARATION)
#undef PATTERN_DECLARATION

extern const struct pattern *const patterns[PATTERN_COUNT];

/* NULL for an unknown id. */
const struct pattern *pattern_find(const char *id);

/* The rules that several patterns share. */
struct wait_interval until_partner(const struct match *match);
struct wait_interval partner_inside(const struct match *match);
struct wait_interval until_last(const struct match *match);
struct wait_interval until_last_if_synchronized(const struct match *match);
struct wait_interval as_blocking_form(const struct match *match); /* which is `started_as` */
