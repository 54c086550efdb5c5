/* `hosts`, `executables`, `run`, `sampling` and `selection`: where and how the job ran. */
#include "analyzer/result/values.h"

#include "common/quantity.h"

#include <math.h>

static uint32_t host_of(const struct rank *rank)
{
    return rank->host;
}

static uint32_t executable_of(const struct rank *rank)
{
    return rank->properties[PROPERTY_EXECUTABLE];
}

static uint32_t cpus_of(const struct rank *rank)
{
    return rank->properties[rank->properties[PROPERTY_THREAD_CPUS] ? PROPERTY_THREAD_CPUS : PROPERTY_CPUS];
}

/* False when no rank has a name. */
static bool fill_labels(struct result *result, struct saved_labels *labels,
                        uint32_t (*name_of)(const struct rank *))
{
    struct id_map number_of = {0};
    bool known = false;
    TABLE_EACH (rank, &result->trace->definitions.ranks)
        known |= name_of(rank) != NO_TEXT;
    if (!known)
        return false;
    TABLE_EACH (rank, &result->trace->definitions.ranks) {
        const uint32_t name = name_of(rank);
        if (id_map_get(&number_of, name) == ID_NONE) {
            require_memory(id_map_put(&number_of, name, (uint32_t)labels->names.count));
            APPEND(result->pool, PUT(labels, names), name_value(result, name));
        }
        APPEND(result->pool, PUT(labels, by_rank), id_map_get(&number_of, name));
    }
    id_map_free(&number_of);
    return true;
}

/* Seconds, as a mean over the ranks that measured it; NaN if none did. */
static double mean_cost(const struct definitions *definitions, enum tarry_rank_property property)
{
    double nanoseconds = 0;
    double measured = 0;
    TABLE_EACH (rank, &definitions->ranks) {
        double cost;
        if (parse_seconds(text_of(definitions, rank->properties[property]), &cost)) {
            nanoseconds += cost;
            measured++;
        }
    }
    return measured > 0 ? nanoseconds / measured * 1e-9 : NAN;
}

/* The number of calls and polls times what the ranks measured for one, and the time in flushes. */
static void add_overhead(struct result *result, struct saved_run *run)
{
    const struct trace *trace = result->trace;
    const struct profile *profile = result->profile;
    double calls = 0;
    double polls = 0;
    for (size_t activity = 0; activity < trace->activities.all.count; activity++) {
        const enum activity_kind kind = trace->activities.all.at[activity].kind;
        calls += kind == ACTIVITY_CALL || kind == ACTIVITY_OPENMP || kind == ACTIVITY_DEVICE_CALL
                     ? (double)profile->visits.at[activity]
                     : 0;
        if (result->selection->restricted || kind == ACTIVITY_BETWEEN)
            continue;
        calls += (double)trace->activities.counts.at[activity].entries;
        polls += (double)trace->activities.counts.at[activity].polls;
    }
    calls = fmax(calls, result->selection->restricted ? 0 : (double)result->survey->calls);
    /* Slower polls make a wait no longer. */
    polls = fmax(polls - (double)result->replay->counts[COUNT_WAITING_POLLS], 0);
    const double seconds = calls * mean_cost(&trace->definitions, PROPERTY_CALL_COST) +
                           polls * fmax(mean_cost(&trace->definitions, PROPERTY_POLL_COST), 0) +
                           seconds_of(trace, (double)profile->time.at[RECORDER_FLUSH]);
    /* Rounded as in the file, so that a saved report prints half a nanosecond as the analysis did. */
    if (isfinite(seconds * 1e12))
        SET(run, overhead_seconds, round(seconds * 1e12) / 1e12);
}

static struct saved_window slice_value(struct result *result, tick begin, tick end)
{
    struct saved_window slice = {0};
    SET(&slice, start, seconds_value(result, (double)(begin - result->trace->first_init_leave)));
    SET(&slice, length, seconds_value(result, (double)(end - begin)));
    return slice;
}

/* The share of the ranks' time that was recorded: of the run, or of the window. */
static double coverage(const struct result *result)
{
    const struct selection *selection = result->selection;
    const double wall = (double)(selection->end - selection->begin);
    const double run =
        result->selection->has_window
            ? wall
            : (double)(later(result->trace->run_end, selection->end) - result->trace->first_init_leave);
    return run > 0 ? (wall - (double)result->unrecorded / selection->rank_count) / run : 0;
}

static void add_sampling(struct result *result)
{
    const struct definitions *definitions = &result->trace->definitions;
    const size_t ranks = definitions->ranks.count;
    struct saved_sampling *sampling = PUT(result->saved, sampling);
    SET(sampling, rate, (double)result->trace->samples.rate);
    TABLE_EACH (rank, &definitions->ranks)
        if (rank->properties[PROPERTY_NO_STACKS] != NO_TEXT && !sampling->has_missing)
            SET(sampling, missing, name_value(result, rank->properties[PROPERTY_NO_STACKS]));
    if (!result->trace->samples.rate)
        return;
    SET(sampling, preempted_by_rank,
        seconds_list(result, result->sampled->of_rank.at + REASON_PREEMPTED * ranks, ranks));
    sampling->has_cpus = fill_labels(result, &sampling->cpus, cpus_of);
    TABLE_EACH (rank, &definitions->ranks) {
        APPEND(result->pool, PUT(sampling, busy_threads),
               (double)rank_number(definitions, rank, PROPERTY_BUSY_THREADS));
        APPEND(result->pool, PUT(sampling, throttled_by_rank),
               1e-9 * (double)rank_number(definitions, rank, PROPERTY_THROTTLED_TIME));
        APPEND(result->pool, PUT(sampling, page_faults),
               (double)rank_number(definitions, rank, PROPERTY_PAGE_FAULTS));
    }
}

void add_run(struct result *result)
{
    const struct trace *trace = result->trace;
    struct saved_result *saved = result->saved;
    SET(saved, bin_ranks, result->selection->bin_ranks);
    saved->has_hosts = fill_labels(result, &saved->hosts, host_of);
    saved->has_executables = fill_labels(result, &saved->executables, executable_of);

    if (trace->definitions.ours)
        add_sampling(result);

    struct saved_run *run = PUT(saved, run);
    SET(run, trace, text_value(result->pool, trace->path));
    SET(run, creator, text_value(result->pool, trace->definitions.creator));
    SET(run, mode, trace->measures.is_profile ? "profile" : "trace");
    if (trace->measures.is_profile)
        SET(run, trace_bytes, (double)trace->measures.trace_bytes);
    if (trace->definitions.ranks.at[0].properties[PROPERTY_JOB] != NO_TEXT)
        SET(run, job, name_value(result, trace->definitions.ranks.at[0].properties[PROPERTY_JOB]));
    add_overhead(result, run);
    SET(run, coverage, fmax(coverage(result), 0));
    if (trace->run_end > trace->wall_end || trace->partial)
        SET(run, length, seconds_value(result, (double)(trace->run_end - trace->first_init_leave)));
    if (trace->partial)
        SET(run, recorded, slice_value(result, trace->wall_begin, trace->wall_end));

    if (!result->selection->restricted)
        return;
    struct saved_selection *selection = PUT(saved, selection);
    if (result->selection->rank_list)
        SET(selection, ranks, text_value(result->pool, result->selection->rank_list));
    if (result->selection->has_window)
        SET(selection, window, slice_value(result, result->selection->begin, result->selection->end));
}
