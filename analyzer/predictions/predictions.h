/* How long the run would take after a change. docs/causes.md has the model. */
#pragma once

#include "analyzer/causes/causes.h"
#include "analyzer/profile/profile.h"

/* A change to the run. */
struct scenario {
    uint32_t balanced;  /* an activity in which every rank spends the mean time, or ID_NONE */
    bool ideal_network; /* MPI calls take no time */
};

struct prediction {
    struct scenario scenario;
    double wall; /* ticks; on the root */
};

typedef TABLE(struct prediction) prediction_table;

/* Both are collective. */

/* Adds the scenarios that every report has. */
void choose_scenarios(prediction_table *predictions, const struct trace *trace, const struct causes *causes);
/* Fills in their walls. */
void simulate(prediction_table *predictions, const struct graph *graph, const struct selection *selection,
              const struct profile *profile);

/* NULL when that was not simulated. */
const struct prediction *prediction_for(const prediction_table *predictions, struct scenario scenario);
