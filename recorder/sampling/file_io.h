/* The time, bytes and calls of a thread's POSIX and stdio file I/O. The thread counts them itself, without a
 * lock or an allocation, since it may be in a signal handler. Whenever its calls have added up to a period,
 * it leaves a snapshot for the sampler. */
#pragma once

#include "common/samples.h"
#include "recorder/callpath/python_peek.h"
#include "recorder/callpath/snapshot.h"
#include "recorder/clock.h"
#include "recorder/thread.h"

enum { FILE_NAME_SIZE = 256, OPEN_FILES = 16, IO_SPANS = 256, QUEUED_IO = 16 };

enum io_direction { IO_NEITHER = -1, IO_IN = IO_BYTES_READ, IO_OUT = IO_BYTES_WRITTEN };

/* Since its last sample. */
struct open_file {
    int descriptor;
    uint64_t ticks, last_use; /* the second is 0 for a free entry */
    uint64_t counts[IO_COUNTS];
};

struct queued_io {
    uint64_t first_time, sample_count; /* a period apart; with none, this only brings the counts */
    uint64_t counts[IO_COUNTS];
    char name[FILE_NAME_SIZE];
    struct snapshot snapshot;
    struct python_stack python;
    unsigned char stack[SNAPSHOT_STACK_BYTES];
};

/* A recorded thread's slot. */
struct thread_io {
    _Atomic uintptr_t python_state;
    _Atomic uint64_t since; /* of the call in progress, or 0 */
    uintptr_t frame;        /* of that */
    uint64_t credit;
    struct open_file files[OPEN_FILES], unnamed;
    /* The latest calls, with close ones joined. */
    _Atomic uint32_t span_count;
    struct {
        _Atomic uint64_t begin, end;
    } spans[IO_SPANS];
    _Atomic uint32_t queued, taken;
    struct queued_io queue[QUEUED_IO];
};

/* The sampling period while calls are to be counted, else 0. */
extern _Atomic uint64_t io_period;

/* NULL when the calling thread's I/O is not the program's, or is not wanted now. */
static inline struct thread_io *own_io(uintptr_t frame)
{
    if (!this_thread || this_entry.place != PLACE_PROGRAM ||
        !atomic_load_explicit(&io_period, memory_order_relaxed))
        return NULL;
    struct thread_io *io =
        atomic_load_explicit(&this_thread->of_module[SLOT_OF_sampling], memory_order_relaxed);
    return io && !(atomic_load_explicit(&io->since, memory_order_relaxed) && frame < io->frame) ? io : NULL;
}

static inline void io_begin(struct thread_io *io, uintptr_t frame)
{
    io->frame = frame;
    atomic_store_explicit(&io->since, clock_now(), memory_order_release);
}

struct io_call {
    int descriptor;
    const char *name; /* where the descriptor no longer tells, or never did; else NULL */
    enum io_direction direction;
    uint64_t bytes;
    const void *wrapper_frame; /* from __builtin_frame_address */
};

/* These keep errno. */

void io_end(struct thread_io *io, const struct io_call *call);
/* For a call that a buffer served, in less time than reading the clock takes. */
void io_count(struct thread_io *io, int descriptor, enum io_direction direction, uint64_t bytes);
/* Before a close. Gives the file's name, or "" if it is not worth the look. */
void io_name_closing(const struct thread_io *io, int descriptor, char name[FILE_NAME_SIZE]);
/* Hands on the counts that no sample has taken along. */
void io_finish(struct thread_io *io);
void name_descriptor(int descriptor, char name[FILE_NAME_SIZE]);

/* For the sampler. */

void take_queued_io(struct thread_io *io, uint32_t location);
bool was_in_file_call(const struct thread_io *io, uint64_t time);
/* ID_NONE for "", and beyond a limit on their number. */
uint32_t define_file_name(const char *name);
void file_names_free(void);
