/* A call's part in a dependence between threads, whether or not anybody waited. Links with one key belong
 * together: every call that awaits it ends no earlier than the Enter of every call that signals it. */
#pragma once

#include <stdint.h>

enum link_family {
    LINK_MESSAGES,
    LINK_NEIGHBORS,
    LINK_COLLECTIVE,
    LINK_EXPOSURE,
    LINK_WAIT,
    LINK_THREADS,
    LINK_DEVICE,
    LINK_PARTNERS, /* not of the recorded run: what would remain of a fence between ranks that exchange data
                    */
};

struct link {
    uint32_t segment;
    /* On a link that awaits: `count` calls signal, or await, where the flag is set; otherwise one does. */
    uint32_t count : 27, many_signal : 1, many_await : 1;
    uint32_t signals : 1, awaits : 1;
    uint32_t is_observed : 1; /* of a collective whose members met, though MPI does not promise it */
    uint64_t key;
};

enum { LINK_OWNER_BITS = 29 };

/* A location and a segment, or a scope and a collective's number. */
static inline uint64_t link_key(enum link_family family, uint32_t owner, uint32_t number)
{
    return ((uint64_t)family << LINK_OWNER_BITS | owner) << 32 | number;
}

static inline enum link_family link_family(uint64_t key)
{
    return (enum link_family)(key >> 32 >> LINK_OWNER_BITS);
}

static inline uint32_t link_owner(uint64_t key)
{
    return (key >> 32) & ((1U << LINK_OWNER_BITS) - 1);
}

static inline struct link signal_link(uint32_t segment, uint64_t key)
{
    return (struct link){.segment = segment, .signals = 1, .key = key};
}

/* For the only call that awaits these signals. */
static inline struct link await_link(uint32_t segment, uint64_t key, uint32_t signals)
{
    return (struct link){.segment = segment, .count = signals, .many_signal = 1, .awaits = 1, .key = key};
}

/* A sort key. A call signals before it awaits, or two calls that exchange data would block each other. */
static inline uint64_t link_order(const void *record, const void *context)
{
    (void)context;
    const struct link *link = record;
    return (uint64_t)link->segment << 2 | (link->awaits ? 2 - link->signals : 0);
}
