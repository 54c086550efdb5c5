/* The network as LogGP has it: a message takes a latency, and a time for each byte. */
#pragma once

#include "analyzer/predictions/visits.h"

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
struct call_bytes bytes_of_call(const struct trace *trace, uint32_t call, size_t *next);

/* The part of a call's own ticks that went into moving its bytes. */
double byte_ticks(const struct network *network, struct call_bytes bytes, tick own);
/* The part of its messages' way that was over before the call needed them. */
double hidden_ticks(const struct network *network, struct call_bytes bytes, tick own);

/* How many latencies lie between the signals that a link awaits and its call. */
unsigned hops_of(const struct trace *trace, const struct link *link);
/* How many more there are if the library asks before it sends, or takes twice the rounds for a collective. */
unsigned handshakes_of(const struct trace *trace, const struct link *link, struct call_bytes bytes);
/* How many of the trace's round trips lie before an owned segment. */
size_t round_trips_before(const struct trace *trace, uint32_t segment);
