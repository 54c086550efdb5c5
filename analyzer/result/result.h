/* Fills in the result's records (model/schema.h) from the stages before. */
#pragma once

#include "analyzer/causes/causes.h"
#include "analyzer/devices/devices.h"
#include "analyzer/model/roles.h"
#include "analyzer/predictions/predictions.h"
#include "analyzer/profile/period_times.h"
#include "analyzer/profile/profile.h"
#include "analyzer/profile/sampled_profile.h"
#include "analyzer/survey/survey.h"
#include "analyzer/windows/windows.h"

/* Beyond this many numbers in one list's by_rank or by_bin fields, its smaller entries are merged. */
enum { LIST_NUMBERS = 1 << 20, LONGEST_LIST = 20000, SHORTEST_LIST = 16 };

struct result {
    const struct trace *trace;
    const struct selection *selection;
    const struct replay *replay; /* gathered */
    const struct survey *survey;
    const struct windows *windows;
    const struct devices *devices; /* NULL if the run used none */
    const struct graph *graph;
    const struct profile *profile;
    const struct sampled_profile *sampled;
    const struct causes *causes;             /* NULL for a profile, which has no waiting */
    const struct period_times *period_times; /* with `causes` */
    const struct clocks *clocks;
    const struct hang *hang;
    struct saved_result *saved;      /* only the root's is complete */
    struct pool *pool;               /* of that */
    TABLE(saved_text) names;         /* by string, copied on first use */
    TABLE(enum path_role) roles;     /* by string */
    TABLE(uint64_t) counters;        /* by activity, then counter */
    struct sparse_sums instructions; /* on the root; rows are activities, and columns ranks */
    id_table cause_activities; /* on the root, beside `causes`: ID_NONE for a label. The caller frees it */
    uint64_t unrecorded;       /* ticks of the selected ranks */
    uint64_t waiting, thread_waiting, device_waiting; /* ticks; the others are parts of the first */
};

/* Collective. The root gets the result, and the others NULL. */
struct saved_result *result_build(struct result *result);

/* Around any use of values.h outside result_build. The result needs its `saved` and `pool`. */
void start_names(struct result *result);
void free_names(struct result *result);

/* On the root, after result_build: what a report has besides the scenarios. */
void add_predictions(struct result *result, const struct predictions *predictions);
struct saved_prediction prediction_value(const struct result *result, const struct predictions *predictions,
                                         const struct scenario *scenario);
struct saved_network network_value(const struct result *result, const struct network *network);

/* The parts. Those that gather are collective. */
void gather_patterns(struct result *result);
void add_warnings(struct result *result);
void gather_threads(struct result *result);
void gather_measures(struct result *result);
void add_causes(struct result *result);
/* After add_causes. */
void add_course(struct result *result);
void add_profile(struct result *result);
void add_mpi_functions(struct result *result);
void add_windows(struct result *result);
/* After add_causes. */
void add_devices(struct result *result);
void add_flaws(struct result *result);
void add_functions(struct result *result);
void add_excess(struct result *result);
/* Gives a cause, which has its `seconds` and `by_rank`, what the samples and counters say about it.
 * `activity` is ID_NONE for a label. */
void explain_cause(struct result *result, struct saved_site *cause, uint32_t activity);
void add_run(struct result *result);
/* Collective, and last: it scales the counts of the other parts. */
void gather_survey(struct result *result);
void add_clocks(struct result *result);
void add_stuck(struct result *result);
void add_measures(struct result *result);
void add_activity_counters(struct result *result, struct saved_site *entry, uint32_t activity);
/* Collective. The root gets each pattern's list, by its id. */
void gather_worst_instances(struct result *result, struct saved_instance_list lists[PATTERN_COUNT]);

/* A profile's calls are summed over all ranks while it is read, so a selection of them has none. */
bool knows_calls(const struct result *result);
/* Their time went to the poll that ended their loop, but their calls still count. */
bool has_only_joined_polls(const struct result *result, uint32_t activity);
uint64_t activity_calls(const struct result *result, uint32_t activity);

/* How many of an activity's calls each recorded one stands for. */
static inline double count_factor(const struct result *result, uint32_t activity)
{
    return result->survey->factors.count ? result->survey->factors.at[activity] : 1;
}

/* Adds a warning to the list; `incomplete` also clears `complete`. */
void add_warning(struct result *result, const char *id, bool incomplete, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
