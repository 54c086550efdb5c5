/* The recording of this process, from its start to the archive. Nothing here needs MPI. */
#pragma once

#include "common/journal/crew.h"
#include "common/journal/layout.h"

#include <limits.h>
#include <stdatomic.h>

struct recording {
    atomic_bool live; /* calls are followed, whether paused or not */
    bool concurrent;  /* threads may be in MPI at the same time */
    uint32_t rank, rank_count;
    struct rank_state *state;
    double rate; /* ticks per second, roughly */
    uint64_t poll_gap;
    size_t buffer_size;
    _Atomic int64_t budget; /* bytes of records that this rank may still spill */
    char folder[PATH_MAX];  /* of the archive */
    char shared[PATH_MAX];  /* its journal */
    char journal[PATH_MAX]; /* where this rank records: `shared`, or a folder under TARRY_TMPDIR */
};

extern struct recording recording;

/* Before anything else: reads the settings and starts the clock. */
void recording_prepare(void);
/* Collective. Makes the journal and attaches the calling thread. When it fails, it does so on all processes,
 * and one of them has said why. */
bool recording_open(const struct crew *crew);
/* Starts the window's time and the watchdog. */
void recording_run(void);
/* Stops following calls. */
void recording_stop(void);
/* Collective, after recording_stop. Replaces the journal by the archive. */
void recording_close(const struct crew *crew);

/* Ends the recording of this rank for good, with one warning for the whole job. `error` is an errno. */
void recording_fail(const char *what, int error);
/* Books a write against TARRY_MAX_SIZE, and ends the recording when another might not fit. */
void recording_spend(int64_t bytes);
/* Ends the recording unless `had_memory`, which it returns. */
bool recording_had_memory(bool had_memory);
/* Whether this is the first rank of the job to ask with this word. */
bool first_to_announce(const char *word);
