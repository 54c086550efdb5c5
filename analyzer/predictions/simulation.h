/* Runs the program again with changes, many at a time. Waiting is dropped, and comes back only through the
 * links. */
#pragma once

#include "analyzer/predictions/effects.h"
#include "analyzer/predictions/network.h"

struct simulated_run {
    const struct change *changes;
    size_t change_count;
    double latency; /* ticks, beyond those of the changes */
    enum balancing balancing;
    bool has_handshakes; /* which pay the latency too */
    bool is_ideal;       /* calls take no time, and the run ends with the selected ranks */

    /* The results, in every process. */
    double wall;     /* ticks: the recorded one, less the gain over the replay with no change */
    double balanced; /* these two as in struct effects */
    uint64_t samples;
};

struct run_model {
    struct visits visits;
    struct network network;
    double unchanged_wall; /* ticks of the replay with no change, after simulate */
};

/* Collective. */
void simulate(struct run_model *model, struct simulated_run *runs, size_t count);

/* latency_tolerance.c: the added latency at which a run takes this share longer. */
enum { TOLERANCES = 2, LATENCY_PROBES = 5 };
extern const double tolerated_slowdowns[TOLERANCES];

/* Both are collective. The first fills in LATENCY_PROBES runs, and is false if nothing depends on latency.
 * The second takes them once they are simulated, and gives ticks. */
bool plan_latency_probes(const struct run_model *model, struct simulated_run *probes);
void find_tolerances(struct run_model *model, const struct simulated_run *probes,
                     double tolerances[TOLERANCES]);
