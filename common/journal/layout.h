/* The files that a running job records into. docs/journal-format.md describes them. */
#pragma once

#include "common/archive_names.h"
#include "common/process_id.h"

#include <stdint.h>

#define JOURNAL_MAGIC "TARRYJNL"
#define SEALED_MAGIC "TARRYSLD"
#define HOST_MAGIC "TARRYHST"
#define JOURNAL_VERSION 2
#define JOURNAL_WITHOUT_BLOCKS 1      /* that version had bare records where blocks are now */
#define RANK_FILE "%s/%u.rank"        /* folder, rank */
#define THREAD_FILE "%s/%u.%u.thread" /* folder, rank, thread */
#define HOST_FILE "%s/%u.host"        /* folder, the host's first rank */
#define HOSTS_FILE "%s/hosts"         /* for each rank, the first of its host, in 4 bytes */

enum {
    MAX_JOURNAL_RANKS = 1 << 20,
    MAX_JOURNAL_THREADS = 1 << 14,
    MAX_JOURNAL_BUFFER = 1 << 30,
    MAX_INTENTS = 8,
    MAX_POLL_SITES = 16,
    MAX_VISIBLE_REQUESTS = 1024,
    POLL_GAP_NANOSECONDS = 1000000,
};

/* While the job runs, a file is its state, which starts with this head, then a buffer of blocks, then the
 * blocks spilled from the buffer. State and buffer are mapped by the job, so they outlive any kill. */
struct journal_head {
    char magic[8];
    uint64_t version;
    uint64_t buffer_at, buffer_size;
    uint64_t spilled; /* bytes that have left the buffer, as they were there */
    uint64_t written; /* those, and the ones in the buffer */
};

/* A sealed file is this head and blocks: the state, any totals, the records, and last the index. */
struct sealed_head {
    char magic[8];
    uint64_t version;
    uint64_t index_at;
};

/* Whose records these are. */
struct stream {
    uint32_t rank;
    uint32_t thread; /* ID_NONE for the rank's definitions */
};

/* A host's file is this head, the list of its parts by rank and thread, and the parts: sealed files. */
struct host_head {
    char magic[8];
    uint64_t part_count;
};

struct host_part {
    struct stream stream;
    uint64_t offset, size;
};

enum block_content { BLOCK_RECORDS, BLOCK_STATE, BLOCK_TOTALS, BLOCK_INDEX };
enum block_encoding { ENCODING_PLAIN, ENCODING_ZSTD, ENCODING_COLUMNS };
enum { BLOCK_MARK = 0xb7 }; /* no kind of record */

struct block_header {
    uint8_t mark, content, encoding, unused;
    uint32_t size; /* with this header. It is stored last; until then it is 0, and the block is open */
    struct stream stream;
    uint64_t buffered;   /* the bytes that its content took in the buffer */
    uint64_t start_time; /* of the record before its first */
    uint64_t last_time;
    uint64_t checksum; /* of all the rest */
};

/* The index has one for each block of records. */
struct index_entry {
    uint64_t offset, start_time, last_time;
};

struct clock_reading {
    uint64_t ticks, nanoseconds;
};

/* `offset` turns this rank's ticks at `time` into rank 0's, give or take `error`. */
struct clock_offset {
    uint64_t time;
    int64_t offset;
    uint64_t error;
};

enum recording_end { END_NONE, END_WINDOW, END_SIZE_LIMIT, END_WRITE_FAILED };

/* Bits: why some calls were not recorded. */
enum unseen_calls { UNSEEN_IN_ALLOCATOR = 1, UNSEEN_AFTER_JUMP = 2 };

/* The states may gain fields at their ends, which read as 0 in older files. */
struct rank_state {
    struct journal_head head;
    uint32_t rank, rank_count;
    uint32_t threads;
    uint32_t finalized;
    uint32_t abandoned;    /* calls are no longer followed, so the states of the threads are out of date */
    uint32_t unseen;       /* enum unseen_calls */
    uint32_t end;          /* enum recording_end */
    uint32_t own_clock;    /* 0 when this rank reads the same clock as rank 0 */
    uint32_t offset_count; /* 1 after MPI_Init, 2 after MPI_Finalize */
    uint32_t beat;         /* latest[beat & 1] is whole */
    uint64_t paused_at;    /* 0 while recording */
    uint64_t start_date;   /* nanoseconds since 1970, at `start` */
    struct clock_reading start, latest[2];
    struct clock_offset offsets[2];
    struct process_id process;
    uint32_t is_snapshot; /* a copy that was made while the rank ran on */
};

enum operation_kind {
    OPERATION_NONE,
    OPERATION_SEND,
    OPERATION_RECEIVE,
    OPERATION_COLLECTIVE,        /* `peer` is the region that started it */
    OPERATION_WINDOW_COLLECTIVE, /* likewise */
    OPERATION_TARGET,
    OPERATION_GROUP, /* `peer` is a group, all of which the epoch needs */
};

/* Something that a call or a request waits for. A peer or tag of ID_NONE is a wildcard. */
struct operation {
    uint32_t kind;
    uint32_t scope; /* the definition of a communicator or window */
    uint32_t peer, tag;
    uint64_t number; /* of a call: the bytes that it sends. Of a request: its id */
};

struct visible_request {
    struct operation what;
    uint64_t waiter; /* the `serial` of the last call that waited for it or tested it */
};

struct poll_site {
    uint32_t region, callpath;
    uint64_t count, ticks;
};

/* A run of failed polls that has no record yet. */
struct poll_run {
    uint64_t first, last;
    uint64_t site_count;
    struct poll_site sites[MAX_POLL_SITES];
};

struct thread_state {
    struct journal_head head;
    /* The call in progress, which gets its records when it returns. `enter` is 0 outside MPI. */
    uint64_t enter;
    uint64_t serial; /* unique within the rank, and shared by the polls of one run */
    uint32_t region, callpath;
    uint32_t recorded, intent_count;
    struct operation intents[MAX_INTENTS];

    uint64_t foreign_calls;  /* with processes outside MPI_COMM_WORLD */
    uint64_t sampled_serial; /* `serial` when the stack was sampled outside MPI, or 0 */
    uint32_t sampled_callpath;
    uint32_t exited;
    uint64_t team_end; /* set by its master, while an OpenMP worker sleeps in a team that has ended */
    struct poll_run polls;
    struct visible_request requests[MAX_VISIBLE_REQUESTS];
    /* A profile's totals are a block further on in the buffer. This holds its offset, and in the low half its
     * size, so one store replaces them. */
    uint64_t totals;
    uint64_t has_survey; /* see survey_layout.h */
    uint64_t is_stream;  /* of a device; the rest of the state then means nothing */
};
