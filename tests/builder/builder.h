/* Writes an OTF2 archive with exact times, in the form of docs/archive-format.md. One archive at a time; any
 * failure ends the process.
 *
 *     TRACE(2);
 *     on_rank(0); CALL(Recv, 10, 30, .peer = 1);
 *     on_rank(1); CALL(Send, 25, 26, .peer = 0, .at = "main:7/solve:42");
 *     trace_end();
 *
 * Times are milliseconds after MPI_Init, and must rise on each thread. Ranks may be written in any order. */
#pragma once

#include "common/archive_names.h"

#include <otf2/otf2.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    ANY = -1,       /* as a peer or tag of a note */
    ROOT_HERE = -2, /* MPI_ROOT */
    ROOT_NEAR = -3, /* MPI_PROC_NULL as a root */
    MAX_REQUESTS = 8,
};

struct trace_options {
    int ranks;
    const char *folder; /* "trace" */
    int64_t unit_ns;    /* a millisecond */
    bool foreign;       /* as if by another tool: no TARRY::FORMAT */
    bool bare;          /* no MPI_Init and no MPI_Finalize */
};

#define TRACE(...) trace_begin((struct trace_options){.ranks = __VA_ARGS__})
void trace_begin(struct trace_options options);
/* Ranks that neither finalized nor stopped enter MPI_Finalize together, 10 units after the last event.
 * Does nothing if the archive is closed already. */
void trace_end(void);

/* Choose who makes the following calls. */
void on_rank(int rank);
void on_thread(int rank, int thread);

/* Groups hold world ranks. Communicator 0 is MPI_COMM_WORLD, window 0 lies on it, and group 0 is empty. */
#define GROUP(...) define_group((const int[]){__VA_ARGS__}, sizeof((const int[]){__VA_ARGS__}) / sizeof(int))
uint32_t define_group(const int *ranks, size_t count);
uint32_t define_comm(uint32_t group);
uint32_t define_intercomm(uint32_t group_a, uint32_t group_b);
uint32_t define_window(uint32_t comm);

/* In all later traces, `error` gives the nanoseconds by which a rank's clock is ahead. NULL ends that. */
void with_clock_error(int64_t (*error)(int rank, int64_t time));

/* For the current rank. */
void set_host(const char *name);
void set_property(enum tarry_rank_property property, const char *value);

struct call {
    const char *name;
    int64_t enter, leave;
    const char *at; /* the call path, as "main:7/solve:42"; each function lies in /src/FUNCTION.c */
    uint32_t comm, window;
    int peer, tag; /* also the target of a one-sided call */
    int source;    /* of the receiving half of Sendrecv */
    int root;
    uint64_t bytes;                       /* of a blocking message or an operation, if not the usual few */
    uint64_t displacement;                /* of a small operation; 0 leaves it out */
    const char *window_name;              /* of Win_set_name */
    uint32_t group;                       /* of Win_post and Win_start; the in-neighbours of Neighbor_* */
    uint32_t destinations;                /* the out-neighbours of Neighbor_* */
    uint64_t requests[MAX_REQUESTS];      /* that this call completes, in that order */
    uint64_t polls, poll_time;            /* a folded run of failed tests */
    bool sends_nothing, receives_nothing; /* else a collective has the bytes that fit the member's role */
    bool shared;                          /* Win_lock */
    bool cancelled;                       /* of the request that this call starts */
    bool empty;                           /* Enter and Leave only, as a failed call has */
    bool unfinished; /* the run ended inside; leaves the call open for notes and stop_at() */
};

/* Returns the request that the call starts, or the one-sided operation, or 0. */
#define CALL(function, ...) write_call(&(struct call){.name = "MPI_" #function, .enter = __VA_ARGS__})
uint64_t write_call(const struct call *call);

/* An instrumented user region, whole or in halves. */
void region(const char *name, int64_t enter, int64_t leave);
void enter_region(const char *name, int64_t time);
void leave_region(const char *name, int64_t time);

struct note {
    enum tarry_note kind;
    int64_t time;
    uint64_t value;
    uint32_t comm, window, group, destinations;
    int peer, tag;
    uint64_t request;
    int64_t stretch; /* of a sample in a survey */
    const char *function, *at;
};

#define NOTE(id, ...) write_note(&(struct note){.kind = NOTE_##id, .time = __VA_ARGS__})
void write_note(const struct note *note);

void pause_at(int64_t time);
void resume_at(int64_t time);
void flush_between(int64_t start, int64_t stop);
/* A receive that was posted in a pause and is still open at the resume. */
uint64_t open_receive(int64_t time, int peer, int tag);
/* The current rank's recording ends here, for a reason that tarry::end knows; NULL leaves the property out.
 */
void stop_at(int64_t time, const char *reason);

/* For records that the calls above do not write. */
OTF2_EvtWriter *event_writer(void);
OTF2_TimeStamp ticks(int64_t time);
OTF2_RegionRef define_region(const char *name);
OTF2_CallingContextRef define_callpath(const char *path);
OTF2_StringRef define_string(const char *text);
/* `write` adds its own definitions after the builder's. */
void with_definitions(void (*write)(OTF2_GlobalDefWriter *));
