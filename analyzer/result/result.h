/* Builds the tree of report.json, whose fields docs/report-format.md describes. */
#pragma once

#include "analyzer/predictions/predictions.h"
#include "analyzer/replay/replay.h"

#include <jansson.h>

/* Beyond this many numbers in one list's by_rank or by_bin fields, its smaller entries are merged. */
enum { LIST_NUMBERS = 1 << 20, LONGEST_LIST = 20000, SHORTEST_LIST = 16 };

struct result {
    const struct trace *trace;
    const struct selection *selection;
    const struct replay *replay; /* gathered */
    const struct graph *graph;
    const struct profile *profile;
    const struct causes *causes; /* NULL for a profile, which has no waiting */
    const prediction_table *predictions;
    const struct clocks *clocks;
    const struct hang *hang;
    json_t *root; /* only the root's is complete */
    json_t *zero;
    TABLE(json_t *) names;            /* by string, made on first use */
    TABLE(uint64_t) counters;         /* by activity, then counter */
    uint64_t unrecorded;              /* ticks of the selected ranks */
    uint64_t waiting, thread_waiting; /* ticks; the second is part of the first */
};

/* Collective. The root gets the tree, and the others NULL. */
json_t *result_build(struct result *result);

/* The parts. Those that gather are collective. */
void gather_patterns(struct result *result);
void add_warnings(struct result *result);
void gather_threads(struct result *result);
void gather_measures(struct result *result);
void add_causes(struct result *result);
void add_profile(struct result *result);
void add_run(struct result *result);
void add_clocks(struct result *result);
void add_stuck(struct result *result);
void add_measures(struct result *result); /* last */
void add_activity_counters(struct result *result, json_t *entry, uint32_t activity);
/* Collective. An array for each pattern, in the order of their ids. */
json_t *gather_worst_instances(struct result *result);

/* Adds a warning to the list; `incomplete` also clears `complete`. */
void add_warning(struct result *result, const char *id, bool incomplete, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
