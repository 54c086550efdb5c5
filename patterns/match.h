/* What the replay knows about one call and the calls that it was matched with: the input of every pattern. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t tick;

/* An instant on some thread. Patterns read the time only, and hand the rest back to say who was late. */
struct moment {
    tick time;
    uint32_t location;
    uint32_t segment; /* the segment that begins at `time`; 0 when there is no such moment */
};

enum match_kind {
    MATCH_RECEIVE,  /* a blocking call that completes receives; partner: the latest start of their sends */
    MATCH_SEND,     /* a blocking call that completes a send; partner: the posting of its receive */
    MATCH_PROBE,    /* partner: the start of the send found */
    MATCH_NEIGHBOR, /* partner: the latest Enter of an in-neighbour */
    MATCH_BARRIER,  /* from here to MATCH_FENCE, `instance` is set */
    MATCH_NXN,
    MATCH_BROADCAST,
    MATCH_REDUCE,
    MATCH_SCAN, /* partner: the latest Enter among lower ranks that send */
    MATCH_COMM_CREATE,
    MATCH_FILE,
    MATCH_FINALIZE,
    MATCH_WIN_CREATE,
    MATCH_WIN_FREE,
    MATCH_FENCE,
    MATCH_NONBLOCKING,  /* a Wait that completes a collective of the kind `started_as` */
    MATCH_POLL,         /* a poll that succeeds, in place of a call of the kind `started_as` */
    MATCH_ACCESS,       /* Win_start or Win_complete; partner: the latest matching Win_post */
    MATCH_TRANSFER,     /* an operation in such an epoch; partner: its target's Win_post */
    MATCH_EXPOSURE,     /* Win_wait; partner: the latest matching Win_complete */
    MATCH_LOCK_EPOCH,   /* a call of a lock epoch; partner: a rival's release */
    MATCH_PROGRESS,     /* that, or Win_complete; partner: the last MPI call of its target that it needed */
    MATCH_TEAM_BARRIER, /* partner: the last thread's arrival, or what gave this one a task to run */
    MATCH_MUTEX,        /* partner: a holder's release; `enter` is where the earlier holders' part ends */
    MATCH_TASKWAIT,     /* partner: the end of the last task needed, or what gave this thread a task to run */
    MATCH_IDLE,         /* partner: the fork that wakes the worker */
    MATCH_DEVICE,       /* a host's call; partner: the end of the last device work that it awaits */
    MATCH_STREAM,       /* a stream's time between two pieces of work */
    MATCH_KINDS
};

/* One collective, over the members that this call depends on. */
struct instance {
    struct moment last, last_sender, root;
    tick first_out;
};

struct match {
    enum match_kind kind, started_as;
    tick enter, leave;
    struct moment partner;
    tick outside; /* how long that target was outside MPI, from `enter` to the partner */
    const struct instance *instance;
    tick last_operation; /* the latest Leave of an operation aimed at this rank; 0 for none */
    bool is_root, receives;
    bool overtaken; /* a later call on this rank receives a message that was sent before the awaited one */
};

/* The part of a call that a pattern claims; empty unless from < to. */
struct wait_interval {
    tick from, to;
    const struct moment *awaited; /* points into the match; NULL for a part or a completion */
};

static inline bool found(struct wait_interval interval)
{
    return interval.from < interval.to;
}

static inline tick earlier(tick one, tick other)
{
    return one < other ? one : other;
}

static inline tick later(tick one, tick other)
{
    return one > other ? one : other;
}

/* From the call's Enter to the moment, or to its Leave if that comes first. */
static inline struct wait_interval until(const struct match *match, const struct moment *moment)
{
    return (struct wait_interval){match->enter, earlier(moment->time, match->leave), moment};
}

/* From the call's Enter to the moment, if that falls strictly inside the call. */
static inline struct wait_interval inside(const struct match *match, const struct moment *moment)
{
    return moment->time < match->leave ? until(match, moment) : (struct wait_interval){0};
}

/* Whether no member left before the last one came. */
static inline bool synchronized(const struct instance *instance)
{
    return instance->last.time < instance->first_out;
}
