/* How long the run would take after some changes. docs/predictions.md has the model. */
#pragma once

#include "analyzer/predictions/simulation.h"

/* Why a prediction is shaky. */
enum doubt {
    DOUBT_BUSY = 1,
    DOUBT_ANY_SOURCE = 2,
    DOUBT_LOCK_ORDER = 4,
    DOUBT_FEW_SAMPLES = 8,
    DOUBT_REPLAY = 16,
};

/* Changes that are made together. */
struct scenario {
    size_t first_change, change_count;
    enum balancing balancing;
    bool tries_other_balancings; /* after BALANCE_TOTALS */

    double wall, low, high; /* ticks */
    unsigned doubts;
};

struct predictions {
    /* The question. */
    change_table changes;
    TABLE(struct scenario) scenarios;
    bool is_for_report;

    /* Ticks. The last two are only for a report, and the tolerances are 0 if nothing depends on latency. */
    struct network network;
    double unchanged_wall;
    double preempted_share; /* of the threads' own time */
    double ideal_wall;
    double tolerances[TOLERANCES];
};

/* Collective. */
void run_model_make(struct run_model *model, const struct graph *graph, const struct selection *selection);
void run_model_free(struct run_model *model);

/* Collective. Answers the root's question. The selection of ranks affects only the ideal wall. */
void predict(struct predictions *predictions, struct run_model *model);
void predictions_free(struct predictions *predictions);
