/* `counters`, `phases`, `throttled` and `comm_matrix`. */
#include "analyzer/result/values.h"
#include "analyzer/support/parallel.h"
#include "common/min_max.h"

/* Where the gain spans several segments, each gets a part in proportion to its length. */
static void book_gain(struct result *result, const struct counter_gain *gain)
{
    const struct trace *trace = result->trace;
    const struct selection *selection = result->selection;
    const tick *times = trace->times.at;
    const tick span = times[gain->last + 1] - times[gain->first];
    tick counted = 0;
    uint64_t booked = 0;
    for (uint32_t segment = gain->first; segment <= gain->last; segment++) {
        const tick ticks = overlap(times[segment], times[segment + 1], selection->begin, selection->end);
        if (!ticks)
            continue;
        counted += ticks;
        const uint64_t due = (uint64_t)((amount)gain->amount * counted / span);
        result->counters
            .at[trace->activity_of.at[segment] * trace->definitions.counters.count + gain->counter] +=
            due - booked;
        booked = due;
    }
}

void gather_measures(struct result *result)
{
    const struct trace *trace = result->trace;
    const struct measures *measures = &trace->measures;
    TABLE_ZEROS(&result->counters, trace->activities.all.count * trace->definitions.counters.count);
    TABLE_EACH (gain, &measures->gains)
        if (result->selection->ranks.at[gain->rank])
            book_gain(result, gain);
    const size_t counters = trace->definitions.counters.count;
    TABLE_EACH (total, &measures->totals)
        for (size_t i = 0; i < min_u64(counters, MAX_RECORDED_COUNTERS) &&
                           result->selection->ranks.at[rank_of(trace, total->location)];
             i++)
            result->counters.at[total->activity * counters + i] += total->counters[i];
    all_reduce(REDUCE_SUM, result->counters.at, result->counters.count);
}

static json_t *count_value(uint64_t count)
{
    return json_integer((json_int_t)min_u64(count, INT64_MAX));
}

void add_activity_counters(struct result *result, json_t *entry, uint32_t activity)
{
    const struct definitions *definitions = &result->trace->definitions;
    if (!definitions->counters.count)
        return;
    json_t *values = json_object();
    for (size_t i = 0; i < definitions->counters.count; i++) {
        json_t *name = name_value(result, definitions->counters.at[i]);
        set_field(values, json_string_value(name),
                  count_value(result->counters.at[activity * definitions->counters.count + i]));
        json_decref(name);
    }
    set_field(entry, "counters", values);
}

static void add_unless_empty(struct result *result, const char *key, json_t *list)
{
    if (json_array_size(list))
        set_field(result->root, key, list);
    else
        json_decref(list);
}

static void add_marked_regions(struct result *result)
{
    const struct trace *trace = result->trace;
    TABLE(uint64_t) entries = {0}; /* by name */
    TABLE_ZEROS(&entries, trace->definitions.strings.strings.count);
    for (size_t i = 0; i < trace->activities.all.count; i++)
        entries.at[trace->activities.paths.at[trace->activities.all.at[i].path].name] +=
            trace->activities.counts.at[i].entries;

    json_t *throttled = json_array();
    for (uint32_t name = 0; name < entries.count; name++)
        if (trace->measures.throttled.at[name])
            append_item(throttled, json_pack("{s:o, s:o}", "name", name_value(result, name), "calls",
                                             count_value(entries.at[name])));
    add_unless_empty(result, "throttled", throttled);

    json_t *phases = json_array();
    TABLE_EACH (region, &trace->definitions.regions)
        if (region->is_phase && entries.at[region->name]) {
            append_item(phases, json_pack("{s:o}", "name", name_value(result, region->name)));
            entries.at[region->name] = 0;
        }
    add_unless_empty(result, "phases", phases);
    TABLE_FREE(&entries);
}

static void add_matrix(struct result *result)
{
    const struct measures *measures = &result->trace->measures;
    json_t *bytes = json_array();
    json_t *messages = json_array();
    bool any = false;
    for (size_t i = 0; i < measures->matrix.count; i++) {
        if (i % measures->side == 0) {
            append_item(bytes, json_array());
            append_item(messages, json_array());
        }
        append_item(json_array_get(bytes, i / measures->side), count_value(measures->matrix.at[i].bytes));
        append_item(json_array_get(messages, i / measures->side),
                    count_value(measures->matrix.at[i].messages));
        any |= measures->matrix.at[i].messages != 0;
    }
    if (any)
        set_field(result->root, "comm_matrix",
                  json_pack("{s:i, s:O, s:O}", "ranks_per_row", (int)measures->ranks_per_row, "rows", bytes,
                            "messages", messages));
    json_decref(bytes);
    json_decref(messages);
}

void add_measures(struct result *result)
{
    const struct trace *trace = result->trace;
    json_t *names = json_array();
    TABLE_EACH (name, &trace->definitions.counters)
        append_item(names, name_value(result, *name));
    add_unless_empty(result, "counters", names);
    add_marked_regions(result);
    /* Transfers are counted while reading, before any selection applies. */
    if (!result->selection->restricted)
        add_matrix(result);

    json_t *run = json_object_get(result->root, "run");
    set_field(run, "mode", json_string(trace->measures.is_profile ? "profile" : "trace"));
    if (trace->measures.is_profile)
        set_field(run, "trace_bytes", count_value(trace->measures.trace_bytes));
}
