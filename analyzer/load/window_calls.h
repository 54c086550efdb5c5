/* The owned ranks' calls on windows, each with the operations that it issues or completes. */
#pragma once

#include "analyzer/load/trace.h"

/* Some operations of one origin at one target. */
struct operations {
    uint64_t bytes;
    uint32_t count;
    uint32_t first_call;
    uint32_t word;  /* that all of them address, or NO_WORD */
    unsigned kinds; /* a bit for each enum operation_kind */
};

enum window_step {
    WINDOW_OPERATION,
    WINDOW_FLUSH, /* or a Wait on an operation's request */
    WINDOW_LOCK,
    WINDOW_UNLOCK,
    WINDOW_FENCE,
    WINDOW_START,
    WINDOW_COMPLETE,
    WINDOW_EXPOSURE, /* Win_post or Win_wait */
    WINDOW_SYNC,
    WINDOW_CREATE,
    WINDOW_FREE,
};

/* A call's dealings with one target. */
struct window_part {
    enum window_step step;
    uint32_t scope;
    uint32_t target; /* ID_NONE for the whole window */
    struct operations operations;
    uint32_t earlier; /* of an operation: how many before it are still open at its origin */
    bool is_locked;   /* it lies in a lock epoch */
    bool is_first;    /* of an operation: none before it in that epoch had this target */
};

struct window_call {
    uint32_t rank, call;
    const struct window_part *parts;
    size_t count; /* at least 1 */
};

static inline bool uses_windows(const struct trace *trace)
{
    TABLE_EACH (scope, &trace->definitions.scopes)
        if (scope->is_window)
            return true;
    return false;
}

/* Rank by rank, in the order of their Enter times. */
void visit_window_calls(const struct trace *trace,
                        void (*visit)(void *context, const struct window_call *call), void *context);

/* Whether two calls are of one thread, with no other call between them that communicates. */
bool calls_are_adjacent(const struct trace *trace, uint32_t rank, uint32_t first, uint32_t second);
