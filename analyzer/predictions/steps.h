/* What the owners and the root of a simulation share. Each run is a lane of one forward sweep. */
#pragma once

#include "analyzer/graph/sweep.h"
#include "analyzer/predictions/simulation.h"

enum { MAX_LANES = 32, UNCHANGED = 0 };

/* The words of a step with a link, or of a thread's last: its own time since the step before; the part of
 * that in calls; when the call's waiting ended in the recorded run; and two halves. */
enum { WORK, IN_CALLS, WAITED_UNTIL, DELAYS };
enum { HIDDEN, HOPS };
enum { HANDSHAKE = 256 }; /* what one adds to HOPS */
/* The `count` of a step without a link. It ends its thread; or has a bit for each lane that skips the next
 * step's awaiting; or has the changes to the work of some lanes. */
enum { STEP_END, STEP_SKIP, STEP_FIRST_LANES };
enum { LANES_PER_STEP = 2 * STEP_WORDS }; /* a change needs no more digits than a half has */

struct lane_effect {
    uint32_t group, lane;
    struct effect effect;
};

/* How far an owned thread has been emitted. */
struct position {
    uint32_t segment;
    uint32_t helped_before; /* the segment up to which the work that it takes on was placed */
    size_t link, wait, transfer, round_trip;
    bool is_started, is_done;
};

/* Ticks that a lane adds to a signal, for each of these. */
struct delays {
    double hop[MAX_LANES], handshake[MAX_LANES], hidden_tick[MAX_LANES], unawaited_tick[MAX_LANES];
};

struct simulation {
    const struct visits *visits;
    const struct network *network;
    const struct trace *trace;
    size_t lanes, ideal_lane; /* the second is UNCHANGED if there is none */
    struct delays delays;
    bool changes_bandwidth;

    TABLE(struct lane_effect) effects;   /* by group */
    id_table first_effect;               /* by group, and one more */
    handover_table handovers[MAX_LANES]; /* empty for a lane that needs none */
    uint32_t taking_lanes;               /* a bit for each in which a thread takes on work */
    TABLE(uint32_t) removed_in;          /* by activity: a bit for each lane */
    uint32_t mended_in[FLAW_COUNT];      /* the same, by flaw */
    TABLE(struct position) positions;
    double change[MAX_LANES]; /* of the work since the last step */
    uint32_t changed;         /* a bit for each lane */

    /* On the root. */
    TABLE(double) clocks;     /* by location, then lane, and room for a last step's zeros */
    TABLE(uint32_t) skipping; /* by location */
    double end[MAX_LANES];
};

/* The sweep's `produce`. */
void produce_steps(struct sweep *sweep, uint32_t location, tick bound);
