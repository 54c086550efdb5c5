/* What the owned ranks sent, received and synchronized, each rank's records in the order they were started.
 * Calls are segments of the timelines, 0 where there is none; peers are world ranks. */
#pragma once

#include "analyzer/support/table.h"
#include "common/archive_names.h"
#include "patterns/match.h"

enum { SCOPE_BITS = 27 };

/* A neighbourhood collective is replayed as a message from each in-neighbour, under a tag that MPI forbids.
 */
#define NEIGHBOR_TAG (UINT32_MAX - 1)

enum message_kind {
    MESSAGE,
    MESSAGE_VOID,    /* cancelled */
    MESSAGE_SKIPPED, /* `done` messages of a pause, which only keep their places */
    MESSAGE_PROBED,  /* looks at the next message without taking it */
    MESSAGE_OPEN,    /* a receive that was never completed, so its channel is unknown */
    MESSAGE_PART,    /* partitions that `start` made ready before the last, or one that it found arrived */
};

/* One end of a message. */
struct message {
    uint32_t start, done;
    uint32_t scope : SCOPE_BITS;
    uint32_t kind : 32 - SCOPE_BITS;
    uint32_t peer, tag;
};

/* Beyond the values of enum match_kind. */
enum {
    COLLECTIVE_PLAIN = MATCH_KINDS, /* takes its place, but has no pattern */
    COLLECTIVE_OPEN,                /* started, and never completed */
    COLLECTIVE_SKIPPED,             /* `bytes` collectives of a pause */
    COLLECTIVE_VOID,
};

struct collective {
    uint32_t start, done;
    uint32_t scope : SCOPE_BITS;
    uint32_t kind : 32 - SCOPE_BITS;
    uint32_t number;        /* the k-th on its scope */
    uint32_t bytes;         /* for each pair of ranks; at most UINT32_MAX */
    uint32_t root : 24;     /* for comparing with the other members' */
    uint32_t operation : 5; /* OTF2's */
    uint32_t is_root : 1, sends : 1, receives : 1;
};

enum access_kind {
    ACCESS_OPERATION,
    ACCESS_OPERATION_DONE, /* in a flush, or a Wait on the operation's request */
    ACCESS_OPERATION_GONE, /* done at its target too */
    ACCESS_COLLECTIVES,    /* `id` of them, on the window */
    ACCESS_LOCK_SHARED,    /* the peer is ID_NONE for all */
    ACCESS_LOCK_EXCLUSIVE,
    ACCESS_UNLOCK,
    ACCESS_POST, /* the peer of this and the next three is a group */
    ACCESS_START,
    ACCESS_COMPLETE,
    ACCESS_WAIT,
    ACCESS_SKIPPED_POSTS, /* `id` of them */
    ACCESS_SKIPPED_STARTS,
    ACCESS_PAUSE,
    ACCESS_EMPTY_FLUSH, /* that completed nothing; the peer is ID_NONE for all */
    ACCESS_SYNC,        /* MPI_Win_sync */
    ACCESS_CREATE,      /* this and the next are also among the window's collectives */
    ACCESS_FREE,
    ACCESS_NAME, /* `id` is a string */
};

enum operation_kind {
    OPERATION_PUT,
    OPERATION_GET,
    OPERATION_ACCUMULATE,
    OPERATION_READ,  /* atomic, and changes nothing */
    OPERATION_FETCH, /* and accumulate */
    OPERATION_SWAP,  /* with or without a comparison */
};

/* Sets of those. */
enum {
    READING_OPERATIONS = 1 << OPERATION_GET | 1 << OPERATION_READ,
    FETCHING_OPERATIONS = READING_OPERATIONS | 1 << OPERATION_FETCH | 1 << OPERATION_SWAP,
};

enum { NO_WORD = 0 };

/* A step of one-sided communication. */
struct access {
    uint32_t call;
    uint32_t scope : SCOPE_BITS;
    uint32_t kind : 32 - SCOPE_BITS;
    uint32_t peer;
    uint32_t id; /* an operation's matching id, folded */
    /* The rest is of an operation. */
    uint32_t word; /* one more than the displacement, folded, where the trace has it */
    uint32_t size : 28, is_in_kibibytes : 1;
    uint32_t operation : 3;
};

static inline uint64_t access_bytes(const struct access *access)
{
    return (uint64_t)access->size << (access->is_in_kibibytes ? 10 : 0);
}

/* With what the id and the number of a step of that kind are. */
enum thread_step_kind {
    STEP_FORK,        /* the team */
    STEP_WAKE,        /* the team; in the last segment before a worker enters it */
    STEP_BARRIER,     /* the team, and the barrier's place in it */
    STEP_ACQUIRE,     /* the lock, and its count of acquisitions */
    STEP_RELEASE,     /* the same */
    STEP_TASK_CREATE, /* the task, and its parent */
    STEP_TASK_DONE,   /* the task; in the segment after it */
    STEP_TASKWAIT,    /* the task that waits */
    STEP_TASKGROUP,   /* the same */
};

/* A step of an OpenMP thread. */
struct thread_step {
    uint32_t segment;
    uint32_t team_size : 24; /* of a barrier */
    uint32_t kind : 7;
    uint32_t interrupted : 1; /* the call was left to run a task */
    uint64_t id, number;
};

/* A call, or a stream's time before some work, cannot end before the segment `awaited` of that rank begins.
 */
struct device_dependence {
    uint32_t segment, awaited;
};

/* A note on where an unfinished run stood. What the note lacks is ID_NONE. */
struct pending {
    uint32_t location, segment;
    enum tarry_note note;
    bool awaited; /* by the unfinished call */
    bool posted;  /* a receive that is among `receives`, with its channel */
    uint32_t scope, peer, tag;
    uint32_t function; /* a string */
    uint32_t activity; /* of `tarry::callpath` */
};

/* Failed polls that the recorder folded into one call. */
struct poll_run {
    uint32_t call;
    uint32_t polls; /* at most UINT32_MAX */
};

/* Where a rank's records begin; the next rank's entry says where they end. */
struct rank_traffic {
    size_t sends, receives, collectives, accesses, thread_steps, device_dependences;
};

struct traffic {
    TABLE(struct message) sends, receives;
    TABLE(struct collective) collectives; /* a rank's are sorted by scope */
    TABLE(struct access) accesses;
    TABLE(struct thread_step) thread_steps;             /* thread by thread */
    TABLE(struct device_dependence) device_dependences; /* by segment */
    TABLE(struct pending) pending;
    TABLE(struct poll_run) poll_runs;   /* by call */
    TABLE(struct rank_traffic) of_rank; /* by owned rank, and one more */
    uint64_t neighbor_collectives, rma_operations;
};
