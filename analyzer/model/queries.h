/* What several views ask of a result. */
#pragma once

#include "analyzer/model/result.h"

#include <string.h>

/* part / whole, and 0 when there is no whole. */
static inline double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static inline bool text_is(const char *text, const char *other)
{
    return strcmp(text, other) == 0;
}

static inline bool is_incomplete(const struct saved_result *result)
{
    return result->has_complete && !result->complete;
}

double seconds_of_sites(const struct saved_site_list *sites);
/* The sum of the sampled functions' own times. */
double all_sampled_seconds(const struct saved_result *result);
/* NULL when the run has none with this id. */
const struct saved_pattern *saved_pattern_of(const struct saved_result *result, const char *id);
/* NULL when there is none. A `function` of "" asks for the rest of that reason. */
const struct saved_excess *excess_entry_of(const struct saved_result *result, const char *reason,
                                           const char *function);

/* How many ranks the times are summed over: fewer than all after `analyze --ranks`. */
double reported_ranks(const struct saved_result *result);
/* Made with TARRY_MODE=profile, and so without wait states. */
bool result_is_profile(const struct saved_result *result);
/* `wall` less what was not recorded: as a mean over the ranks, and for one. */
double recorded_wall(const struct saved_result *result);
double recorded_wall_of(const struct saved_result *result, size_t rank);
/* A rank's entry in `hosts` or `executables`; "" when it is unknown. */
const char *rank_label(const struct saved_labels *labels, size_t rank);
/* Whether an entry of `patterns` is waiting between ranks, and neither a share of
 * another nor completion. */
bool pattern_is_waiting(const struct saved_pattern *entry);
/* Whether it is waiting between the threads of a rank, in thread-seconds. */
bool pattern_is_threads(const struct saved_pattern *entry);
/* Whether it is a host's waiting for its device, or a stream's idleness. */
bool pattern_is_devices(const struct saved_pattern *entry);
/* Whether it adds to `seconds.waiting`, whoever was awaited. */
bool pattern_counts(const struct saved_pattern *entry);
/* The parts of `seconds.waiting`. */
double thread_waiting(const struct saved_result *result);
double device_waiting(const struct saved_result *result);
double rank_waiting(const struct saved_result *result);
/* The parts of all ranks' time, or of all threads' where those waited for each other. `absent` is time within
 * the wall before a rank began or after it ended. */
struct time_split {
    double total, computing, for_threads, for_ranks, for_devices, other_mpi, other_device_calls, absent;
};
struct time_split split_time(const struct saved_result *result);
/* The seconds after MPI_Init at which the wall begins, from which a result counts its moments. */
double start_of_wall(const struct saved_result *result);
/* The time of an entry of `profile` on the ranks' main threads, where it adds up to the run. */
double main_thread_seconds(const struct saved_site *activity);
/* NULL for a thread. */
const struct saved_stream *stream_of(const struct saved_result *result, size_t rank, size_t thread);
const char *pattern_title(const char *id);

/* The function `up` steps from the end of a site's path; "" beyond its start. */
const char *site_function(const struct saved_site *site, size_t up);
/* A kernel, a copy, or the time before one. */
bool site_is_on_stream(const struct saved_site *site);
bool site_is_unplaced(const struct saved_site *site);
bool site_is_unrecorded(const struct saved_site *site);
/* The caller frees it. */
char *site_path_joined(const struct saved_site *site, const char *separator);
/* The 42 of "solve.c:42"; 0 when there is none. */
size_t line_number_of(const char *source);
/* The length of "solve.c" in "solve.c:42". */
size_t source_file_length(const char *source);
/* Only the fields that say which code a site is. */
saved_code code_of(const struct saved_site *site);

/* A rank is among the main ones of a `by_rank` list when it has at least half of the largest value. */
double main_threshold(const struct saved_numbers *by_rank);
size_t main_rank_count(const struct saved_numbers *by_rank);
