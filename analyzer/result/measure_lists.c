/* `counters`, `phases`, `throttled` and `comm_matrix`. */
#include "analyzer/result/values.h"
#include "analyzer/support/parallel.h"
#include "common/min_max.h"

#include <string.h>
#include <strings.h>

static bool counts_instructions(const struct definitions *definitions, uint32_t counter)
{
    const char *name = text_of(definitions, definitions->counters.at[counter]);
    return strcasecmp(name, "instructions") == 0 || strcmp(name, "PAPI_TOT_INS") == 0;
}

/* Where the gain spans several segments, each gets a part in proportion to its length. */
static void book_gain(struct result *result, const struct counter_gain *gain)
{
    const struct trace *trace = result->trace;
    const struct selection *selection = result->selection;
    const tick *times = trace->times.at;
    const tick span = times[gain->last + 1] - times[gain->first];
    const bool is_instructions = counts_instructions(&trace->definitions, gain->counter);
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
        if (is_instructions)
            sums_add(&result->instructions, trace->activity_of.at[segment], gain->rank, 0, due - booked);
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
    sums_gather(&result->instructions);
}

void add_activity_counters(struct result *result, struct saved_site *entry, uint32_t activity)
{
    const struct definitions *definitions = &result->trace->definitions;
    const size_t count = definitions->counters.count;
    for (size_t i = 0; i < count; i++)
        APPEND(result->pool, PUT(entry, counters),
               (saved_named_signed){name_value(result, definitions->counters.at[i]),
                                    (double)result->counters.at[activity * count + i]});
}

static void add_marked_regions(struct result *result)
{
    const struct trace *trace = result->trace;
    TABLE(uint64_t) entries = {0}; /* by name */
    TABLE_ZEROS(&entries, trace->definitions.strings.strings.count);
    for (size_t i = 0; i < trace->activities.all.count; i++)
        entries.at[trace->activities.paths.at[trace->activities.all.at[i].path].name] +=
            trace->activities.counts.at[i].entries;

    for (uint32_t name = 0; name < entries.count; name++)
        if (trace->measures.throttled.at[name]) {
            struct saved_name function = {0};
            SET(&function, name, name_value(result, name));
            SET(&function, calls, (double)entries.at[name]);
            APPEND(result->pool, PUT(result->saved, throttled), function);
        }
    TABLE_EACH (region, &trace->definitions.regions)
        if (region->is_phase && entries.at[region->name]) {
            struct saved_name phase = {0};
            SET(&phase, name, name_value(result, region->name));
            APPEND(result->pool, PUT(result->saved, phases), phase);
            entries.at[region->name] = 0;
        }
    TABLE_FREE(&entries);
}

static void add_matrix(struct result *result)
{
    const struct measures *measures = &result->trace->measures;
    struct saved_map map = {0};
    SET(&map, ranks_per_row, measures->ranks_per_row);
    bool any = false;
    for (size_t row = 0; row < measures->matrix.count; row += measures->side) {
        struct saved_numbers bytes = {0}, messages = {0};
        for (size_t i = row; i < row + measures->side; i++) {
            APPEND(result->pool, &bytes, (double)measures->matrix.at[i].bytes);
            APPEND(result->pool, &messages, (double)measures->matrix.at[i].messages);
            any |= measures->matrix.at[i].messages != 0;
        }
        APPEND(result->pool, PUT(&map, rows), bytes);
        APPEND(result->pool, PUT(&map, messages), messages);
    }
    if (any)
        SET(result->saved, comm_matrix, map);
}

void add_measures(struct result *result)
{
    const struct trace *trace = result->trace;
    TABLE_EACH (name, &trace->definitions.counters)
        APPEND(result->pool, PUT(result->saved, counters), name_value(result, *name));
    add_marked_regions(result);
    /* Transfers are counted while reading, before any selection applies. */
    if (!result->selection->restricted)
        add_matrix(result);
}
