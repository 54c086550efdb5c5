#include "analyzer/model/queries.h"

#include "analyzer/support/allocate.h"
#include "patterns/pattern.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define NOTABLE_ABSENCE 0.002 /* of the time */

double seconds_of_sites(const struct saved_site_list *sites)
{
    double sum = 0;
    EACH (site, sites)
        sum += site->seconds;
    return sum;
}

double all_sampled_seconds(const struct saved_result *result)
{
    double sum = 0;
    EACH (function, &result->functions)
        sum += function->self_seconds;
    return sum;
}

const struct saved_pattern *saved_pattern_of(const struct saved_result *result, const char *id)
{
    EACH (pattern, &result->patterns)
        if (text_is(pattern->id, id))
            return pattern;
    return NULL;
}

const struct saved_excess *excess_entry_of(const struct saved_result *result, const char *reason,
                                           const char *function)
{
    EACH (entry, &result->excess)
        if (text_is(entry->reason, reason) && text_is(entry->name, function))
            return entry;
    return NULL;
}

double reported_ranks(const struct saved_result *result)
{
    const char *list = result->selection.ranks;
    const size_t ranks = result->ranks;
    /* Ranges may overlap and come in any order, so each round counts the one that starts lowest of those
     * left. */
    size_t count = 0;
    for (size_t counted_to = 0; counted_to < ranks;) {
        size_t start = ranks;
        size_t stop = ranks;
        char *end;
        for (const char *at = list; *at; at = end + (*end != '\0')) {
            const size_t first = strtoul(at, &end, 10);
            const size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
            if (last >= counted_to && last >= first && first < start) {
                start = first;
                stop = MIN(last, ranks - 1) + 1;
            }
        }
        count += stop - MAX(start, counted_to);
        counted_to = stop;
    }
    return (double)(count ? count : ranks);
}

bool result_is_profile(const struct saved_result *result)
{
    return text_is(result->run.mode, "profile");
}

const char *rank_label(const struct saved_labels *labels, size_t rank)
{
    const bool is_known =
        rank < labels->by_rank.count && labels->by_rank.at[rank] < (double)labels->names.count;
    return is_known ? labels->names.at[(size_t)labels->by_rank.at[rank]] : "";
}

bool pattern_counts(const struct saved_pattern *entry)
{
    const struct pattern *pattern = pattern_find(entry->id);
    return !*entry->parent && !(pattern && pattern->completion);
}

bool pattern_is_waiting(const struct saved_pattern *entry)
{
    return pattern_counts(entry) && !pattern_is_threads(entry) && !pattern_is_devices(entry);
}

bool pattern_is_devices(const struct saved_pattern *entry)
{
    const struct pattern *pattern = pattern_find(entry->id);
    return pattern && pattern->of_device;
}

bool pattern_is_threads(const struct saved_pattern *entry)
{
    const struct pattern *pattern = pattern_find(entry->id);
    return pattern && pattern->between_threads;
}

double thread_waiting(const struct saved_result *result)
{
    double seconds = 0;
    EACH (entry, &result->patterns)
        seconds += pattern_is_threads(entry) ? entry->seconds : 0;
    return seconds;
}

double device_waiting(const struct saved_result *result)
{
    const struct saved_pattern *entry = saved_pattern_of(result, wait_for_device_pattern.id);
    return entry ? entry->seconds : 0;
}

double rank_waiting(const struct saved_result *result)
{
    const double others = thread_waiting(result) + device_waiting(result);
    return result->seconds.waiting - others > 1e-9 * others ? result->seconds.waiting - others : 0;
}

const struct saved_stream *stream_of(const struct saved_result *result, size_t rank, size_t thread)
{
    EACH (stream, &result->devices.streams)
        if (stream->rank == rank && stream->thread == thread)
            return stream;
    return NULL;
}

double main_thread_seconds(const struct saved_site *activity)
{
    return activity->has_main_thread_seconds ? activity->main_thread_seconds : activity->seconds;
}

const char *pattern_title(const char *id)
{
    const struct pattern *pattern = pattern_find(id);
    return pattern ? pattern->title : id;
}

const char *site_function(const struct saved_site *site, size_t up)
{
    return up < site->path.count ? site->path.at[site->path.count - 1 - up] : "";
}

bool site_is_on_stream(const struct saved_site *site)
{
    return text_is(site->kind, "kernel") || text_is(site->kind, "copy") || text_is(site->kind, "stream_idle");
}

bool site_is_unplaced(const struct saved_site *site)
{
    return strcmp(site_function(site, 0), "(unplaced)") == 0;
}

char *site_path_joined(const struct saved_site *site, const char *separator)
{
    struct text_buffer path;
    text_buffer_open(&path);
    EACH (function, &site->path)
        fprintf(path.stream, "%s%s", function_index ? separator : "", *function);
    return text_buffer_close(&path);
}

size_t source_file_length(const char *source)
{
    const char *colon = strrchr(source, ':');
    return colon ? (size_t)(colon - source) : strlen(source);
}

size_t line_number_of(const char *source)
{
    const char *colon = source + source_file_length(source);
    const long line = *colon ? strtol(colon + 1, NULL, 10) : 0;
    return line > 0 && line <= INT32_MAX ? (size_t)line : 0;
}

saved_code code_of(const struct saved_site *site)
{
    saved_code code = {0};
    COPY(&code, site, path);
    COPY(&code, site, roles);
    COPY(&code, site, source);
    COPY(&code, site, source_end);
    COPY(&code, site, kind);
    COPY(&code, site, after);
    COPY(&code, site, before);
    return code;
}

double recorded_wall(const struct saved_result *result)
{
    return result->seconds.wall - share_of(result->seconds.unrecorded, reported_ranks(result));
}

double recorded_wall_of(const struct saved_result *result, size_t rank)
{
    return result->seconds.wall - number_at(&result->unrecorded_by_rank, rank);
}

bool site_is_unrecorded(const struct saved_site *site)
{
    return strcmp(site_function(site, 0), "(not recorded)") == 0 ||
           strcmp(site_function(site, 0), "(damaged)") == 0;
}

double main_threshold(const struct saved_numbers *by_rank)
{
    double largest = 0;
    EACH (value, by_rank)
        largest = fmax(largest, *value);
    return largest > 0 ? largest / 2 : INFINITY;
}

size_t main_rank_count(const struct saved_numbers *by_rank)
{
    const double threshold = main_threshold(by_rank);
    size_t count = 0;
    EACH (value, by_rank)
        count += *value >= threshold;
    return count;
}

struct time_split split_time(const struct saved_result *result)
{
    const struct saved_times *seconds = &result->seconds;
    struct time_split split = {.for_threads = thread_waiting(result), .for_ranks = rank_waiting(result)};
    split.total = split.for_threads > 0 ? seconds->thread_total : seconds->total;
    split.other_mpi = fmax(seconds->mpi - split.for_ranks, 0);
    split.for_devices = device_waiting(result);
    split.other_device_calls = fmax(seconds->device_calls - split.for_devices, 0);
    split.computing = fmax(split.total - split.for_threads - seconds->mpi - seconds->device_calls, 0);
    const double absent = split.computing + seconds->device_calls - result->efficiency.parallel * split.total;
    if (result->efficiency.has_parallel && !seconds->has_thread_total &&
        absent > NOTABLE_ABSENCE * split.total) {
        split.absent = absent;
        split.computing -= absent;
    }
    return split;
}

double start_of_wall(const struct saved_result *result)
{
    return result->selection.has_window ? result->selection.window.start : result->run.recorded.start;
}
