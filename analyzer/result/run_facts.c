/* `hosts`, `executables`, `run` and `selection`: where and how the job ran. */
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

static void add_grouping(struct result *result, const char *key, uint32_t (*name_of)(const struct rank *))
{
    json_t *names = json_array();
    json_t *numbers = json_array();
    json_t *by_rank = json_array();
    struct id_map number_of = {0};
    bool known = false;
    TABLE_EACH (rank, &result->trace->definitions.ranks) {
        const uint32_t name = name_of(rank);
        known |= name != NO_TEXT;
        if (id_map_get(&number_of, name) == ID_NONE) {
            require_memory(id_map_put(&number_of, name, (uint32_t)json_array_size(names)));
            append_item(numbers, json_integer((json_int_t)json_array_size(names)));
            append_item(names, name_value(result, name));
        }
        append_item(by_rank, json_incref(json_array_get(numbers, id_map_get(&number_of, name))));
    }
    if (known)
        set_field(result->root, key, json_pack("{s:O, s:O}", "names", names, "by_rank", by_rank));
    json_decref(names);
    json_decref(numbers);
    json_decref(by_rank);
    id_map_free(&number_of);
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
static void add_overhead(struct result *result, json_t *run)
{
    const struct trace *trace = result->trace;
    const struct profile *profile = result->profile;
    double calls = 0;
    double polls = 0;
    for (size_t activity = 0; activity < trace->activities.all.count; activity++) {
        const enum activity_kind kind = trace->activities.all.at[activity].kind;
        calls += kind == ACTIVITY_CALL || kind == ACTIVITY_OPENMP ? (double)profile->visits.at[activity] : 0;
        if (result->selection->restricted || kind == ACTIVITY_BETWEEN)
            continue;
        calls += (double)trace->activities.counts.at[activity].entries;
        polls += (double)trace->activities.counts.at[activity].polls;
    }
    const double seconds = calls * mean_cost(&trace->definitions, PROPERTY_CALL_COST) +
                           polls * fmax(mean_cost(&trace->definitions, PROPERTY_POLL_COST), 0) +
                           seconds_of(trace, (double)profile->time.at[RECORDER_FLUSH]);
    /* Rounded as in the file, so that a saved report prints half a nanosecond as the analysis did. */
    if (isfinite(seconds * 1e12))
        set_field(run, "overhead_seconds", json_real(round(seconds * 1e12) / 1e12));
}

static json_t *slice_value(struct result *result, tick begin, tick end)
{
    return json_pack("{s:o, s:o}", "start",
                     seconds_value(result, (double)(begin - result->trace->first_init_leave)), "length",
                     seconds_value(result, (double)(end - begin)));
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

void add_run(struct result *result)
{
    const struct trace *trace = result->trace;
    set_field(result->root, "bin_ranks", json_integer(result->selection->bin_ranks));
    add_grouping(result, "hosts", host_of);
    add_grouping(result, "executables", executable_of);

    json_t *run = json_pack("{s:o, s:o}", "trace", text_value(trace->path), "creator",
                            text_value(trace->definitions.creator));
    if (trace->definitions.ranks.at[0].properties[PROPERTY_JOB] != NO_TEXT)
        set_field(run, "job", name_value(result, trace->definitions.ranks.at[0].properties[PROPERTY_JOB]));
    add_overhead(result, run);
    set_field(run, "coverage", json_real(fmax(coverage(result), 0)));
    if (trace->run_end > trace->wall_end || trace->partial)
        set_field(run, "length", seconds_value(result, (double)(trace->run_end - trace->first_init_leave)));
    if (trace->partial)
        set_field(run, "recorded", slice_value(result, trace->wall_begin, trace->wall_end));
    set_field(result->root, "run", run);

    if (!result->selection->restricted)
        return;
    json_t *selection = json_object();
    if (result->selection->rank_list)
        set_field(selection, "ranks", text_value(result->selection->rank_list));
    if (result->selection->has_window)
        set_field(selection, "window", slice_value(result, result->selection->begin, result->selection->end));
    set_field(result->root, "selection", selection);
}
