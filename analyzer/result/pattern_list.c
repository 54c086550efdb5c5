/* `patterns`, and the two maps of waiting. */
#include "analyzer/result/values.h"
#include "analyzer/support/parallel.h"

static struct saved_site with_counts(struct result *result, struct saved_site site,
                                     const struct sums_row *row)
{
    SET(&site, seconds, seconds_value(result, ticks_in(row->sum)));
    SET(&site, instances, (double)row->count);
    SET(&site, by_bin, row_list(result, row, bin_count(result)));
    return site;
}

static struct saved_site_list site_list(struct result *result, enum pattern_id id, uint64_t *instances)
{
    row_table rows = {0};
    struct sparse_sums rest = {0};
    rank_rows(&result->replay->tally.sites, site_row(id, 0), site_row(id, MAX_ACTIVITIES - 1),
              4 * bin_count(result), &rows, &rest);
    struct saved_site_list sites = {0};
    RESERVE(result->pool, &sites, rows.count + 1);
    TABLE_EACH (row, &rows) {
        const uint32_t activity = (uint32_t)(row->row - site_row(id, 0));
        row->count = (uint64_t)((double)row->count * count_factor(result, activity) + 0.5);
        APPEND(result->pool, &sites, with_counts(result, site_value(result, activity), row));
        *instances += row->count;
    }
    const struct sums_row others = sums_find_row(&rest, 0);
    if (others.count)
        APPEND(result->pool, &sites, with_counts(result, label_value(result, "(other sites)"), &others));
    *instances += others.count;
    TABLE_FREE(&rows);
    sums_free(&rest);
    SORT_FALLING(site, &sites, site->seconds);
    return sites;
}

static struct saved_pattern pattern_value(struct result *result, enum pattern_id id,
                                          struct saved_instance_list worst)
{
    const struct pattern *pattern = patterns[id];
    const struct pattern_tally *tally = &result->replay->tally.patterns[id];
    uint64_t ticks = 0;
    TABLE_EACH (own, &tally->by_rank)
        ticks += *own;
    result->waiting += pattern->parent || pattern->completion ? 0 : ticks;
    result->thread_waiting += pattern->between_threads ? ticks : 0;
    result->device_waiting += id == PATTERN_WAIT_FOR_DEVICE ? ticks : 0;
    uint64_t instances = 0;
    struct saved_pattern saved = {.id = pattern->id};
    SET_OR_NULL(&saved, parent, pattern->parent, pattern->parent->id);
    SET(&saved, seconds, seconds_value(result, (double)ticks));
    SET(&saved, sites, site_list(result, id, &instances));
    SET(&saved, instances, (double)instances);
    SET(&saved, by_rank, seconds_list(result, tally->by_rank.at, tally->by_rank.count));
    SET(&saved, by_late_rank, seconds_list(result, tally->by_late_rank.at, tally->by_late_rank.count));
    SET(&saved, worst, worst);
    return saved;
}

static struct saved_map map_value(struct result *result, const uint64_t *cells, size_t stride, size_t columns)
{
    struct saved_map map = {0};
    SET(&map, ranks_per_row, result->replay->tally.map_ranks);
    for (size_t row = 0; row * map.ranks_per_row < result->trace->definitions.ranks.count; row++)
        APPEND(result->pool, PUT(&map, rows), seconds_list(result, cells + row * stride, columns));
    return map;
}

static void add_maps(struct result *result)
{
    const struct tally *tally = &result->replay->tally;
    const size_t groups = (result->trace->definitions.ranks.count + tally->map_ranks - 1) / tally->map_ranks;
    const size_t columns =
        (result->selection->end - result->selection->begin + tally->column_ticks - 1) / tally->column_ticks;
    SET(result->saved, heat_map, map_value(result, tally->heat_map.at, MAP_COLUMNS, columns));
    SET(&result->saved->heat_map, seconds_per_column, seconds_value(result, (double)tally->column_ticks));
    SET(result->saved, wait_matrix, map_value(result, tally->wait_matrix.at, MAP_ROWS, groups));
}

void gather_patterns(struct result *result)
{
    struct saved_instance_list worst[PATTERN_COUNT] = {0};
    /* Those of a survey would have their stretched lengths. */
    if (!result->trace->survey.bursts.count)
        gather_worst_instances(result, worst);
    if (!is_root_process())
        return;
    for (size_t id = 0; id < PATTERN_COUNT; id++)
        if (result->replay->tally.patterns[id].by_rank.count)
            APPEND(result->pool, &result->saved->patterns, pattern_value(result, id, worst[id]));
    SORT_FALLING(pattern, &result->saved->patterns, pattern->seconds);
    add_maps(result);
}
