/* `causes`, `critical_path` and `efficiency`. */
#include "analyzer/result/values.h"

#include <math.h>

/* What is left below this fraction of the waiting is rounding, not a missing cause. */
#define ROUNDING 1e-9

static json_t *with_costs(struct result *result, json_t *cause, const struct sums_row *row, double ticks,
                          double direct)
{
    set_field(cause, "seconds", seconds_value(result, ticks));
    set_field(cause, "direct_seconds", seconds_value(result, fmin(direct, ticks)));
    set_field(cause, "by_rank", row_list(result, row, result->trace->definitions.ranks.count));
    return cause;
}

static json_t *cause_list(struct result *result)
{
    const struct causes *causes = result->causes;
    row_table rows = {0};
    struct sparse_sums rest = {0};
    rank_rows(&causes->costs, 0, MAX_ACTIVITIES, result->trace->definitions.ranks.count, &rows, &rest);
    json_t *list = json_array();
    amount placed = 0;
    amount other_direct = 0;
    TABLE_EACH (cell, &causes->direct_costs.cells)
        other_direct += cell->sum;
    TABLE_EACH (row, &rows) {
        const struct sums_row directs = sums_find_row(&causes->direct_costs, row->row);
        const amount direct = directs.sum;
        json_t *cause = with_costs(result, activity_value(result, (uint32_t)row->row), row,
                                   ticks_in(row->sum), ticks_in(direct));
        if (direct && cell_column(directs.end - 1) == OWN_THREADS)
            set_field(cause, "direct_thread_seconds", seconds_value(result, ticks_in(directs.end[-1].sum)));
        const struct prediction *balanced =
            prediction_for(result->predictions, (struct scenario){.balanced = (uint32_t)row->row});
        if (balanced)
            set_field(cause, "predicted_wall", seconds_value(result, balanced->wall));
        append_item(list, cause);
        placed += row->sum;
        other_direct -= direct;
    }
    const struct sums_row others = sums_find_row(&rest, 0);
    if (others.sum)
        insert_by_seconds(list, with_costs(result, label_value("(other causes)"), &others,
                                           ticks_in(others.sum), ticks_in(other_direct)));
    const double unplaced = (double)result->waiting - ticks_in(placed + others.sum);
    if (unplaced > ROUNDING * (double)result->waiting && unplaced > 0.01)
        insert_by_seconds(
            list, with_costs(result, label_value("(unplaced)"), &(struct sums_row){0}, unplaced, unplaced));
    TABLE_FREE(&rows);
    sums_free(&rest);
    return list;
}

static json_t *with_path_time(struct result *result, json_t *site, const struct sums_row *row, double mean)
{
    set_field(site, "seconds", seconds_value(result, ticks_in(row->sum)));
    set_field(site, "imbalance_seconds", seconds_value(result, ticks_in(row->sum) - mean));
    set_field(site, "by_bin", row_list(result, row, bin_count(result)));
    return site;
}

/* What worker threads do too is shared among all of a rank's threads. */
static double threads_sharing(const struct result *result, uint32_t activity)
{
    const struct definitions *definitions = &result->trace->definitions;
    const struct profile *profile = result->profile;
    return profile->time.at[activity] > profile->main_time.at[activity]
               ? (double)definitions->locations.count / (double)definitions->ranks.count
               : 1;
}

static json_t *critical_path(struct result *result)
{
    const struct causes *causes = result->causes;
    row_table rows = {0};
    struct sparse_sums rest = {0};
    rank_rows(&causes->critical_path, 0, MAX_ACTIVITIES, 2 * bin_count(result), &rows, &rest);
    json_t *sites = json_array();
    TABLE_EACH (row, &rows) {
        const double mean =
            (double)(result->profile->time.at[row->row] - result->profile->waiting.at[row->row]) /
            result->selection->rank_count / threads_sharing(result, (uint32_t)row->row);
        append_item(sites, with_path_time(result, activity_value(result, (uint32_t)row->row), row, mean));
    }
    const struct sums_row others = sums_find_row(&rest, 0);
    if (others.sum)
        insert_by_seconds(
            sites, with_path_time(result, label_value("(other activities)"), &others, ticks_in(others.sum)));
    TABLE_FREE(&rows);
    sums_free(&rest);
    const struct sums_row ranks = sums_find_row(&causes->critical_ranks, 0);
    return json_pack("{s:o, s:o, s:o}", "seconds", seconds_value(result, ticks_in(ranks.sum)), "by_rank",
                     row_list(result, &ranks, result->trace->definitions.ranks.count), "sites", sites);
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 1;
}

/* Time that was not recorded is left out of every factor, and stays as it is in the ideal run. */
static json_t *efficiency(struct result *result)
{
    const struct profile *profile = result->profile;
    const double whole = (double)(result->selection->end - result->selection->begin);
    const double unrecorded = (double)result->unrecorded / result->selection->rank_count,
                 wall = whole - unrecorded;
    const double most = (double)profile->most_useful * (wall / whole);
    const double mean = ratio((double)profile->useful, (double)profile->recorded) * wall;
    json_t *factors = json_pack("{s:f, s:f, s:f}", "parallel", ratio(mean, wall), "load_balance",
                                ratio(mean, most), "communication", ratio(most, wall));
    const struct prediction *prediction =
        prediction_for(result->predictions, (struct scenario){.balanced = ID_NONE, .ideal_network = true});
    if (!prediction)
        return factors;
    /* Only clocks that disagree, or pauses that do, can put the replay outside these bounds. */
    const double ideal = fmin(fmax(prediction->wall - unrecorded, most), wall);
    set_field(factors, "serialization", json_real(ratio(most, ideal)));
    set_field(factors, "transfer", json_real(ratio(ideal, wall)));
    set_field(factors, "ideal_wall", seconds_value(result, ideal + unrecorded));
    return factors;
}

void add_causes(struct result *result)
{
    if (result->causes) {
        set_field(result->root, "causes", cause_list(result));
        set_field(result->root, "critical_path", critical_path(result));
    }
    if (result->profile->recorded)
        set_field(result->root, "efficiency", efficiency(result));
}
