/* What the two halves of a simulation share: making steps, and running them. Each run is a lane of one
 * forward sweep. */
#pragma once

#include "analyzer/graph/sweep.h"
#include "analyzer/predictions/simulation.h"

enum { MAX_LANES = 32, UNCHANGED = 0 };

/* A link of a thread, or its end, with what the thread did since the step before. Times are ticks. */
struct simulated_step {
    struct link link;    /* `segment` has a bit for each lane that skips the awaiting, or the end */
    double work;         /* own time */
    double in_calls;     /* the part of that */
    double waited_until; /* in the recorded run */
    float hidden;
    uint8_t hops, handshakes;
    bool has_changes;
    float changes[]; /* of the work, in the first lanes; a change needs no more digits */
};

struct lane_effect {
    uint32_t group, lane;
    struct effect effect;
};

/* The effects on one group. While its thread is emitted, a row has them for every changed lane: first the
 * factors less 1, then what is added. */
struct group_effects {
    uint32_t first; /* in `effects` */
    uint32_t row : 24, count : 7, is_call : 1;
};

/* What a row was filled in for. */
struct row_use {
    uint32_t group, period;
};

/* How far an owned thread has been emitted. */
struct position {
    uint32_t segment;
    uint32_t helped_before; /* the segment up to which the work that it takes on was placed */
    const struct wait *wait;
    size_t link, transfer, round_trip, sparse_fence;
    struct period_cursor period;
    bool is_started, is_done;
};

/* Ticks that a lane adds to a signal, for each of these. */
struct delays {
    double hop[MAX_LANES], handshake[MAX_LANES], hidden_tick[MAX_LANES], unawaited_tick[MAX_LANES];
    double call_tick[MAX_LANES]; /* to a thread's clock, and only in the ideal lane */
};

struct simulation {
    const struct visits *visits;
    const struct network *network;
    const struct trace *trace;
    size_t lanes, ideal_lane; /* the second is UNCHANGED if there is none */
    size_t changed_lanes;     /* beyond these, no own time changes; a multiple of LANE_GROUP */
    struct delays delays;
    bool changes_bandwidth, has_round_trips;

    TABLE(struct lane_effect) effects; /* by group */
    TABLE(struct group_effects) of_group;
    TABLE(double) rows;
    TABLE(struct row_use) row_uses;
    handover_table handovers[MAX_LANES]; /* empty for a lane that needs none */
    uint32_t taking_lanes;               /* a bit for each in which a thread takes on work */
    TABLE(uint32_t) removed_in;          /* by activity: a bit for each lane */
    uint32_t mended_in[FLAW_COUNT];      /* the same, by flaw */
    TABLE(struct position) positions;
    double change[MAX_LANES]; /* of the work since the last step */
    bool has_changes;

    double end[MAX_LANES]; /* of the threads that ended in this process */
};

/* The sweep's `produce`. */
void produce_steps(struct sweep *sweep, uint32_t location, tick bound);
