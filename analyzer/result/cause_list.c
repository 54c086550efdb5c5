/* `causes`, `critical_path` and `efficiency`. */
#include "analyzer/result/values.h"

#include <math.h>

/* What is left below this fraction of the waiting is rounding, not a missing cause. */
#define ROUNDING 1e-9

static struct saved_site with_costs(struct result *result, struct saved_site cause,
                                    const struct sums_row *row, double ticks, double direct)
{
    SET(&cause, seconds, seconds_value(result, ticks));
    SET(&cause, direct_seconds, seconds_value(result, fmin(direct, ticks)));
    SET(&cause, by_rank, row_list(result, row, result->trace->definitions.ranks.count));
    return cause;
}

static struct saved_site_list cause_list(struct result *result)
{
    const struct causes *causes = result->causes;
    row_table rows = {0};
    struct sparse_sums rest = {0};
    rank_rows(&causes->costs, 0, MAX_ACTIVITIES, result->trace->definitions.ranks.count, &rows, &rest);
    struct saved_site_list list = {0};
    RESERVE(result->pool, &list, rows.count + 2);
    amount placed = 0;
    amount other_direct = 0;
    TABLE_EACH (cell, &causes->direct_costs.cells)
        other_direct += cell->sum;
    TABLE_EACH (row, &rows) {
        const struct sums_row directs = sums_find_row(&causes->direct_costs, row->row);
        const amount direct = directs.sum;
        struct saved_site cause = with_costs(result, activity_value(result, (uint32_t)row->row), row,
                                             ticks_in(row->sum), ticks_in(direct));
        if (direct && cell_column(directs.end - 1) == OWN_THREADS)
            SET(&cause, direct_thread_seconds, seconds_value(result, ticks_in(directs.end[-1].sum)));
        const struct sums_row flaws = sums_find_row(&causes->flaw_costs, row->row);
        for (const struct cell *cell = flaws.cells; cell != flaws.end; cell++)
            named_add(result->pool, PUT(&cause, flaws), flaw_name(cell_column(cell)),
                      seconds_value(result, ticks_in(cell->sum)));
        const struct sums_row of_hosts = sums_find_row(&causes->host_costs, row->row);
        if (of_hosts.sum)
            SET(&cause, host_by_rank, row_list(result, &of_hosts, cause.by_rank.count));
        explain_cause(result, &cause, (uint32_t)row->row);
        APPEND(result->pool, &list, cause);
        placed += row->sum;
        other_direct -= direct;
    }
    const struct sums_row others = sums_find_row(&rest, 0);
    if (others.sum)
        APPEND(result->pool, &list,
               with_costs(result, label_value(result, "(other causes)"), &others, ticks_in(others.sum),
                          ticks_in(other_direct)));
    const double unplaced = (double)result->waiting - ticks_in(placed + others.sum);
    if (unplaced > ROUNDING * (double)result->waiting && unplaced > 0.01)
        APPEND(
            result->pool, &list,
            with_costs(result, label_value(result, "(unplaced)"), &(struct sums_row){0}, unplaced, unplaced));
    for (size_t i = rows.count; i < list.count; i++)
        explain_cause(result, &list.at[i], ID_NONE);
    ranking order = {0};
    EACH (cause, &list)
        ranking_add(&order, cause, cause->seconds);
    ranking_sort(&order);
    TABLE_EACH (ranked, &order)
        TABLE_PUSH(&result->cause_activities,
                   ranked->position < rows.count ? (uint32_t)rows.at[ranked->position].row : ID_NONE);
    list_reorder(list.at, sizeof *list.at, &order);
    TABLE_FREE(&rows);
    sums_free(&rest);
    return list;
}

static struct saved_site with_path_time(struct result *result, struct saved_site site,
                                        const struct sums_row *row, double mean)
{
    SET(&site, seconds, seconds_value(result, ticks_in(row->sum)));
    SET(&site, imbalance_seconds, seconds_value(result, ticks_in(row->sum) - mean));
    SET(&site, by_bin, row_list(result, row, bin_count(result)));
    return site;
}

/* What worker threads do too is shared among all of a rank's threads. */
static double threads_sharing(const struct result *result, uint32_t activity)
{
    const struct definitions *definitions = &result->trace->definitions;
    const struct profile *profile = result->profile;
    return profile->time.at[activity] > profile->main_time.at[activity] &&
                   !is_on_stream(&result->trace->activities.all.at[activity])
               ? (double)(definitions->locations.count - definitions->stream_count) /
                     (double)definitions->ranks.count
               : 1;
}

static struct saved_critical_path critical_path(struct result *result)
{
    const struct causes *causes = result->causes;
    row_table rows = {0};
    struct sparse_sums rest = {0};
    rank_rows(&causes->critical_path, 0, MAX_ACTIVITIES, 2 * bin_count(result), &rows, &rest);
    struct saved_site_list sites = {0};
    RESERVE(result->pool, &sites, rows.count + 1);
    TABLE_EACH (row, &rows) {
        const double mean =
            (double)(result->profile->time.at[row->row] - result->profile->waiting.at[row->row]) /
            result->selection->rank_count / threads_sharing(result, (uint32_t)row->row);
        APPEND(result->pool, &sites,
               with_path_time(result, activity_value(result, (uint32_t)row->row), row, mean));
    }
    const struct sums_row others = sums_find_row(&rest, 0);
    if (others.sum)
        APPEND(
            result->pool, &sites,
            with_path_time(result, label_value(result, "(other activities)"), &others, ticks_in(others.sum)));
    TABLE_FREE(&rows);
    sums_free(&rest);
    const struct sums_row ranks = sums_find_row(&causes->critical_ranks, 0);
    SORT_FALLING(site, &sites, site->seconds);
    struct saved_critical_path path = {0};
    SET(&path, seconds, seconds_value(result, ticks_in(ranks.sum)));
    SET(&path, by_rank, row_list(result, &ranks, result->trace->definitions.ranks.count));
    SET(&path, sites, sites);
    return path;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 1;
}

/* Time that was not recorded is left out of every factor. */
static struct saved_efficiency efficiency(struct result *result)
{
    const struct profile *profile = result->profile;
    const double whole = (double)(result->selection->end - result->selection->begin);
    const double unrecorded = (double)result->unrecorded / result->selection->rank_count,
                 wall = whole - unrecorded;
    const double most = (double)profile->most_useful * (wall / whole);
    const double mean = ratio((double)profile->useful, (double)profile->recorded) * wall;
    struct saved_efficiency factors = {0};
    SET(&factors, parallel, ratio(mean, wall));
    SET(&factors, load_balance, ratio(mean, most));
    SET(&factors, communication, ratio(most, wall));
    return factors;
}

void add_causes(struct result *result)
{
    if (result->causes) {
        SET(result->saved, causes, cause_list(result));
        SET(result->saved, critical_path, critical_path(result));
    }
    if (result->profile->recorded)
        SET(result->saved, efficiency, efficiency(result));
}
