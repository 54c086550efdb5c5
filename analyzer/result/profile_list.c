/* `profile`, `polling` and `collective_use`. */
#include "analyzer/result/values.h"
#include "common/min_max.h"

#include <stdlib.h>

enum { MAX_USES = 500 };

static uint64_t calls_of(const struct result *result, uint32_t activity)
{
    const struct activity_counts *counts = &result->trace->activities.counts.at[activity];
    const uint64_t visits = result->profile->visits.at[activity];
    if (!result->causes && (counts->entries || counts->polls))
        return counts->entries + counts->polls;
    if (result->selection->restricted)
        return visits;
    return counts->entries ? counts->entries : visits + counts->polls - min_u64(counts->poll_runs, visits);
}

static json_t *profile_entry(struct result *result, const struct sums_row *row)
{
    const struct profile *profile = result->profile;
    const uint32_t activity = (uint32_t)row->row;
    json_t *entry = activity_value(result, activity);
    if (result->causes || !result->selection->restricted)
        set_field(entry, "calls", json_integer((json_int_t)calls_of(result, activity)));
    set_field(entry, "seconds", seconds_value(result, ticks_in(row->sum)));
    if (has_threads(result->trace))
        set_field(entry, "main_thread_seconds",
                  seconds_value(result, (double)profile->main_time.at[activity]));
    set_field(entry, "min_seconds", seconds_value(result, (double)profile->least.at[activity]));
    set_field(entry, "max_seconds", seconds_value(result, (double)profile->most.at[activity]));
    if (result->causes)
        set_field(entry, "waiting_seconds", seconds_value(result, (double)profile->waiting.at[activity]));
    /* Bytes are counted while reading, before any selection applies. */
    if (!result->selection->restricted) {
        set_field(entry, "bytes_sent",
                  json_integer((json_int_t)result->trace->activities.counts.at[activity].bytes_sent));
        set_field(entry, "bytes_received",
                  json_integer((json_int_t)result->trace->activities.counts.at[activity].bytes_received));
    }
    add_activity_counters(result, entry, activity);
    set_field(entry, "by_bin", row_list(result, row, bin_count(result)));
    return entry;
}

static json_t *profile_list(struct result *result)
{
    row_table rows = {0};
    struct sparse_sums rest = {0};
    rank_rows(&result->profile->by_bin, 0, MAX_ACTIVITIES, bin_count(result), &rows, &rest);
    json_t *list = json_array();
    TABLE_EACH (row, &rows)
        append_item(list, profile_entry(result, row));
    const struct sums_row others = sums_find_row(&rest, 0);
    if (others.sum) {
        json_t *entry = label_value("(other activities)");
        set_field(entry, "seconds", seconds_value(result, ticks_in(others.sum)));
        set_field(entry, "by_bin", row_list(result, &others, bin_count(result)));
        insert_by_seconds(list, entry);
    }
    TABLE_FREE(&rows);
    sums_free(&rest);
    return list;
}

static json_t *polling_list(struct result *result)
{
    json_t *list = json_array();
    for (uint32_t activity = FIXED_ACTIVITIES; activity < result->trace->activities.all.count; activity++) {
        const struct activity_counts *counts = &result->trace->activities.counts.at[activity];
        if (!counts->polls)
            continue;
        json_t *site = site_value(result, activity);
        set_field(site, "calls", json_integer((json_int_t)counts->polls));
        set_field(site, "seconds", seconds_value(result, (double)counts->poll_ticks));
        insert_by_seconds(list, site);
    }
    return list;
}

static int by_falling_sum(const void *one, const void *other)
{
    const struct cell *a = one;
    const struct cell *b = other;
    if (a->sum != b->sum)
        return a->sum < b->sum ? 1 : -1;
    return (a->key > b->key) - (a->key < b->key);
}

static json_t *collective_use(struct result *result)
{
    struct sparse_sums *uses = &(struct sparse_sums){0};
    TABLE_EACH (cell, &result->replay->collective_use.cells)
        TABLE_PUSH(&uses->cells, *cell);
    if (uses->cells.count)
        qsort(uses->cells.at, uses->cells.count, sizeof *uses->cells.at, by_falling_sum);
    json_t *list = json_array();
    for (size_t i = 0; i < uses->cells.count && i < MAX_USES && uses->cells.at[i].sum; i++) {
        const struct cell *use = &uses->cells.at[i];
        json_t *site = site_value(result, use_activity(cell_row(use)));
        set_field(site, "comm_size", json_integer(cell_column(use) + 1));
        set_field(site, "bytes", json_integer((json_int_t)use_bytes(cell_row(use))));
        set_field(site, "calls", json_integer((json_int_t)use->count));
        set_field(site, "seconds", seconds_value(result, ticks_in(use->sum)));
        append_item(list, site);
    }
    sums_free(uses);
    return list;
}

void add_profile(struct result *result)
{
    set_field(result->root, "profile", profile_list(result));
    if (!result->selection->restricted)
        set_field(result->root, "polling", polling_list(result));
    if (result->causes)
        set_field(result->root, "collective_use", collective_use(result));
}
