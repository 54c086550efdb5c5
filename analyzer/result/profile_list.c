/* `profile`, `polling` and `collective_use`. */
#include "analyzer/result/values.h"
#include "common/min_max.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_USES = 500 };

bool knows_calls(const struct result *result)
{
    return result->causes || !result->selection->restricted;
}

static uint64_t recorded_calls(const struct result *result, uint32_t activity)
{
    const struct activity_counts *counts = &result->trace->activities.counts.at[activity];
    const uint64_t visits = result->profile->visits.at[activity];
    if (!result->causes && (counts->entries || counts->polls))
        return counts->entries + counts->polls;
    if (result->selection->restricted)
        return visits;
    return counts->entries ? counts->entries : visits + counts->polls - min_u64(counts->poll_runs, visits);
}

uint64_t activity_calls(const struct result *result, uint32_t activity)
{
    const double factor = count_factor(result, activity);
    return factor > 1 ? (uint64_t)((double)recorded_calls(result, activity) * factor + 0.5)
                      : recorded_calls(result, activity);
}

bool has_only_joined_polls(const struct result *result, uint32_t activity)
{
    const struct activity *call = &result->trace->activities.all.at[activity];
    return (role_polls(call->role) ||
            (call->kind == ACTIVITY_CALL && result->replay->counts[COUNT_ENDED_SPINS])) &&
           result->profile->visits.at[activity] && !result->profile->time.at[activity];
}

static struct saved_site profile_entry(struct result *result, const struct sums_row *row)
{
    const struct profile *profile = result->profile;
    const uint32_t activity = (uint32_t)row->row;
    struct saved_site entry = activity_value(result, activity);
    if (knows_calls(result))
        SET(&entry, calls, (double)activity_calls(result, activity));
    SET(&entry, seconds, seconds_value(result, ticks_in(row->sum)));
    if (has_threads(result->trace))
        SET(&entry, main_thread_seconds, seconds_value(result, (double)profile->main_time.at[activity]));
    SET(&entry, min_seconds, seconds_value(result, (double)profile->least.at[activity]));
    SET(&entry, max_seconds, seconds_value(result, (double)profile->most.at[activity]));
    if (result->causes)
        SET(&entry, waiting_seconds, seconds_value(result, (double)profile->waiting.at[activity]));
    /* Bytes are counted while reading, before any selection applies. */
    if (!result->selection->restricted) {
        SET(&entry, bytes_sent, (double)result->trace->activities.counts.at[activity].bytes_sent);
        SET(&entry, bytes_received, (double)result->trace->activities.counts.at[activity].bytes_received);
    }
    add_activity_counters(result, &entry, activity);
    SET(&entry, by_bin, row_list(result, row, bin_count(result)));
    return entry;
}

static struct saved_site_list profile_list(struct result *result)
{
    row_table rows = {0};
    struct sparse_sums rest = {0};
    rank_rows(&result->profile->by_bin, 0, MAX_ACTIVITIES, bin_count(result), &rows, &rest);
    struct saved_site_list list = {0};
    RESERVE(result->pool, &list, rows.count + 1);
    TABLE_EACH (row, &rows)
        if (!is_on_stream(&result->trace->activities.all.at[row->row]))
            APPEND(result->pool, &list, profile_entry(result, row));
    for (uint32_t activity = FIXED_ACTIVITIES; activity < result->trace->activities.all.count; activity++)
        if (has_only_joined_polls(result, activity))
            APPEND(result->pool, &list, profile_entry(result, &(struct sums_row){.row = activity}));
    const struct sums_row others = sums_find_row(&rest, 0);
    if (others.sum) {
        struct saved_site entry = label_value(result, "(other activities)");
        SET(&entry, seconds, seconds_value(result, ticks_in(others.sum)));
        SET(&entry, by_bin, row_list(result, &others, bin_count(result)));
        APPEND(result->pool, &list, entry);
    }
    TABLE_FREE(&rows);
    sums_free(&rest);
    SORT_FALLING(entry, &list, entry->seconds);
    return list;
}

static struct saved_site_list polling_list(struct result *result)
{
    struct saved_site_list list = {0};
    for (uint32_t activity = FIXED_ACTIVITIES; activity < result->trace->activities.all.count; activity++) {
        const struct activity_counts *counts = &result->trace->activities.counts.at[activity];
        if (!counts->polls)
            continue;
        struct saved_site site = site_value(result, activity);
        SET(&site, calls, round((double)counts->polls * count_factor(result, activity)));
        SET(&site, seconds,
            seconds_value(result, (double)counts->poll_ticks * count_factor(result, activity)));
        APPEND(result->pool, &list, site);
    }
    SORT_FALLING(site, &list, site->seconds);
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

static struct saved_site_list collective_use(struct result *result)
{
    struct sparse_sums *uses = &(struct sparse_sums){0};
    TABLE_EACH (cell, &result->replay->collective_use.cells)
        TABLE_PUSH(&uses->cells, *cell);
    if (uses->cells.count)
        qsort(uses->cells.at, uses->cells.count, sizeof *uses->cells.at, by_falling_sum);
    struct saved_site_list list = {0};
    for (size_t i = 0; i < uses->cells.count && i < MAX_USES && uses->cells.at[i].sum; i++) {
        const struct cell *use = &uses->cells.at[i];
        struct saved_site site = site_value(result, use_activity(cell_row(use)));
        SET(&site, comm_size, cell_column(use) + 1);
        SET(&site, bytes, (double)use_bytes(cell_row(use)));
        SET(&site, calls, round((double)use->count * count_factor(result, use_activity(cell_row(use)))));
        SET(&site, seconds, seconds_value(result, ticks_in(use->sum)));
        APPEND(result->pool, &list, site);
    }
    sums_free(uses);
    return list;
}

void add_profile(struct result *result)
{
    SET(result->saved, profile, profile_list(result));
    if (!result->selection->restricted)
        SET(result->saved, polling, polling_list(result));
    if (result->causes)
        SET(result->saved, collective_use, collective_use(result));
}
