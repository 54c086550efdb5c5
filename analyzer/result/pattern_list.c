/* `patterns`, and the two maps of waiting. */
#include "analyzer/result/values.h"
#include "analyzer/support/parallel.h"

static json_t *with_counts(struct result *result, json_t *site, const struct sums_row *row)
{
    set_field(site, "seconds", seconds_value(result, ticks_in(row->sum)));
    set_field(site, "instances", json_integer((json_int_t)row->count));
    set_field(site, "by_bin", row_list(result, row, bin_count(result)));
    return site;
}

static json_t *site_list(struct result *result, enum pattern_id id, uint64_t *instances)
{
    row_table rows = {0};
    struct sparse_sums rest = {0};
    rank_rows(&result->replay->tally.sites, site_row(id, 0), site_row(id, MAX_ACTIVITIES - 1),
              4 * bin_count(result), &rows, &rest);
    json_t *sites = json_array();
    TABLE_EACH (row, &rows) {
        append_item(sites,
                    with_counts(result, site_value(result, (uint32_t)(row->row - site_row(id, 0))), row));
        *instances += row->count;
    }
    const struct sums_row others = sums_find_row(&rest, 0);
    if (others.count)
        insert_by_seconds(sites, with_counts(result, label_value("(other sites)"), &others));
    *instances += others.count;
    TABLE_FREE(&rows);
    sums_free(&rest);
    return sites;
}

static json_t *pattern_value(struct result *result, enum pattern_id id, json_t *worst)
{
    const struct pattern *pattern = patterns[id];
    const struct pattern_tally *tally = &result->replay->tally.patterns[id];
    uint64_t ticks = 0;
    TABLE_EACH (own, &tally->by_rank)
        ticks += *own;
    result->waiting += pattern->parent || pattern->completion ? 0 : ticks;
    result->thread_waiting += pattern->between_threads ? ticks : 0;
    uint64_t instances = 0;
    json_t *sites = site_list(result, id, &instances);
    return json_pack("{s:s, s:s?, s:o, s:I, s:o, s:o, s:o, s:O}", "id", pattern->id, "parent",
                     pattern->parent ? pattern->parent->id : NULL, "seconds",
                     seconds_value(result, (double)ticks), "instances", (json_int_t)instances, "by_rank",
                     seconds_list(result, tally->by_rank.at, tally->by_rank.count), "by_late_rank",
                     seconds_list(result, tally->by_late_rank.at, tally->by_late_rank.count), "sites", sites,
                     "worst", worst);
}

static json_t *map_rows(struct result *result, const uint64_t *cells, size_t stride, size_t columns)
{
    json_t *rows = json_array();
    for (size_t row = 0; row * result->replay->tally.map_ranks < result->trace->definitions.ranks.count;
         row++)
        append_item(rows, seconds_list(result, cells + row * stride, columns));
    return rows;
}

static void add_maps(struct result *result)
{
    const struct tally *tally = &result->replay->tally;
    const size_t groups = (result->trace->definitions.ranks.count + tally->map_ranks - 1) / tally->map_ranks;
    const size_t columns =
        (result->selection->end - result->selection->begin + tally->column_ticks - 1) / tally->column_ticks;
    set_field(result->root, "heat_map",
              json_pack("{s:i, s:o, s:o}", "ranks_per_row", (int)tally->map_ranks, "seconds_per_column",
                        seconds_value(result, (double)tally->column_ticks), "rows",
                        map_rows(result, tally->heat_map.at, MAP_COLUMNS, columns)));
    set_field(result->root, "wait_matrix",
              json_pack("{s:i, s:o}", "ranks_per_row", (int)tally->map_ranks, "rows",
                        map_rows(result, tally->wait_matrix.at, MAP_ROWS, groups)));
}

void gather_patterns(struct result *result)
{
    json_t *worst = gather_worst_instances(result);
    for (size_t id = 0; is_root_process() && id < PATTERN_COUNT; id++)
        if (result->replay->tally.patterns[id].by_rank.count)
            insert_by_seconds(json_object_get(result->root, "patterns"),
                              pattern_value(result, id, json_array_get(worst, id)));
    if (is_root_process())
        add_maps(result);
    json_decref(worst);
}
