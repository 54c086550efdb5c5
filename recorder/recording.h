/* The recording of this process, from its start to the archive. Nothing here needs MPI. */
#pragma once

#include "common/journal/layout.h"
#include "common/parallel/transport.h"

#include <limits.h>
#include <stdatomic.h>

struct recording {
    atomic_bool live;    /* calls are followed, whether paused or not */
    atomic_bool stopped; /* it was live, and never will be again */
    bool concurrent;     /* threads may be in MPI at the same time */
    uint32_t rank, rank_count;
    struct rank_state *state;
    double rate; /* ticks per second, roughly */
    uint64_t poll_gap;
    char folder[PATH_MAX];  /* of the archive */
    char shared[PATH_MAX];  /* its journal */
    char journal[PATH_MAX]; /* where this rank records: `shared`, or a folder under TARRY_TMPDIR */
};

extern struct recording recording;

/* Before anything else: reads the settings and starts the clock. */
void recording_prepare(void);
/* Collective. Makes the journal and attaches the calling thread. When it fails, it does so on all processes,
 * and one of them has said why. */
bool recording_open(struct processes processes);
/* Has the modules begin the first thread, and starts the watchdog. The window counts from `now`. */
void recording_run(uint64_t now);
/* Stops following calls. */
void recording_stop(void);
/* Collective, after recording_stop. Seals the journal, or replaces it by the archive. */
void recording_close(void);

/* Stops following calls, for good and without a word. False when it had stopped already. Safe in a signal
 * handler, as are the next two. */
bool recording_halt(enum recording_end reason);
/* A write to this mapped file has raised SIGBUS. */
void recording_fault(const char *path);
/* Has the report say that calls are missing, and why. */
void recording_note_unseen(enum unseen_calls reason);
/* Says what recording_fault could not. */
void recording_announce_fault(void);
/* Halts, with one warning for the whole job. `error` is an errno. */
void recording_fail(const char *what, int error);
/* Ends the recording when the job may soon need the memory that it holds. */
void recording_check_memory(void);
/* Ends the recording unless `had_memory`, which it returns. */
bool recording_had_memory(bool had_memory);
/* Whether this is the first rank of the job to ask with this word. */
bool first_to_announce(const char *word);
