/* The stages that every use of a trace shares. */
#pragma once

#include "analyzer/clocks/clocks.h"
#include "analyzer/hang/hang.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/result/result.h"

struct replayed {
    struct trace trace;
    struct clocks clocks;
    struct selection selection;
    struct replay replay;
    struct survey survey;
    struct windows windows;
    struct graph graph;
    struct hang hang;
};

/* Collective. `run` must be all zeros, and must be finished either way. `needs_times` names what a profile
 * cannot serve. */
bool replay_trace(struct replayed *run, const struct analysis_options *options, const char *needs_times);
void replayed_finish(struct replayed *run);

/* What a timeline needs beside the result. The caller frees both. */
struct kept_diagnosis {
    path_table path;
    id_table cause_activities; /* as in a struct result */
};

/* Collective: all later stages. The root gets the result, and the others NULL. `kept` may be NULL. */
struct saved_result *diagnose(const struct replayed *run, struct kept_diagnosis *kept);

/* With no later stage yet. */
struct result result_of(const struct replayed *run);
/* Collective. The same, with a saved result that has only the root's `warnings` and `complete`. */
struct result warnings_of(const struct replayed *run);
