/* The network as LogGP has it: a message takes a latency, and a time for each byte. */
#pragma once

#include "analyzer/predictions/visits.h"

#define HANDSHAKE_BYTES 4096.0 /* from where common libraries stop sending eagerly */

/* Ticks, fitted to the trace; 0 where it has nothing to fit. The same in every process. */
struct network {
    double latency, per_byte;
};

/* Collective. */
struct network network_fit(const struct visits *visits);

struct call_bytes {
    double received; /* in messages */
    double most;     /* in either direction */
};

/* `*next` is an index into the transfers, no further than the call's first. */
static inline struct call_bytes bytes_of_call(const struct trace *trace, uint32_t call, size_t *next)
{
    const struct large_transfer *transfers = trace->measures.transfers.at;
    const size_t count = trace->measures.transfers.count;
    size_t i = *next;
    while (i < count && transfers[i].call < call)
        i++;
    *next = i;
    int64_t in = 0, out = 0;
    for (; i < count && transfers[i].call == call; i++) {
        in += transfers[i].is_message_in ? transfers[i].kibibytes : 0;
        out += transfers[i].is_message_in ? 0 : transfers[i].kibibytes;
    }
    return (struct call_bytes){1024.0 * (double)in, 1024.0 * (double)(in > out ? in : out)};
}

/* The part of a call's own ticks that went into moving its bytes. */
double byte_ticks(const struct network *network, struct call_bytes bytes, tick own);
/* The part of its messages' way that was over before the call needed them. */
static inline double hidden_ticks(const struct network *network, struct call_bytes bytes, tick own)
{
    const double hidden = network->latency + network->per_byte * bytes.received - (double)own;
    return hidden > 0 ? hidden : 0;
}

/* How many latencies lie between the signals that a link awaits and its call. */
static inline unsigned hops_of(const struct trace *trace, const struct link *link)
{
    if (!link->awaits || !is_call(trace, link->segment) || link_family(link->key) == LINK_THREADS ||
        link_family(link->key) == LINK_PARTNERS)
        return 0;
    if (link_family(link->key) != LINK_COLLECTIVE)
        return 1;
    /* A collective takes the rounds of a binary tree. The count of a rooted one lacks its root. */
    const uint32_t members = link->count + !(link->many_signal && link->many_await);
    return members > 1 ? 32 - (unsigned)__builtin_clz(members - 1) : 0;
}

/* How many more there are if the library asks before it sends, or takes twice the rounds for a collective. */
static inline unsigned handshakes_of(const struct link *link, unsigned hops, struct call_bytes bytes)
{
    return (bytes.most >= HANDSHAKE_BYTES ? 2 * hops : 0) +
           (link_family(link->key) == LINK_COLLECTIVE && hops > 1 ? hops : 0);
}

/* How many of the trace's round trips lie before an owned segment. */
size_t round_trips_before(const struct trace *trace, uint32_t segment);
