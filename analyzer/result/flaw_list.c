/* `flaws`. */
#include "analyzer/result/values.h"

enum { LISTED_SITES = 10 };

static struct sums_row facet_of(const struct result *result, enum flaw flaw, enum flaw_facet facet)
{
    return sums_find_row(&result->windows->flaws, flaw_row(flaw, facet));
}

/* One entry for each place in the code, with the costliest of the call paths that lead there. */
static struct saved_site_list site_list(struct result *result, enum flaw flaw)
{
    const struct sums_row row = facet_of(result, flaw, FACET_SITE);
    ranking paths = {0};
    for (const struct cell *cell = row.cells; cell != row.end; cell++)
        ranking_add(&paths, cell, ticks_in(cell->sum));
    ranking_sort(&paths);
    struct saved_site_list sites = {0};
    struct id_map indices = {0};
    TABLE_EACH (path, &paths) {
        const uint32_t activity = cell_column(path->item);
        const uint32_t index = index_for(&indices, call_site_key(&result->trace->activities, activity));
        if (index == sites.count)
            APPEND(result->pool, &sites, site_value(result, activity));
        sites.at[index].seconds += seconds_value(result, path->value);
    }
    id_map_free(&indices);
    TABLE_FREE(&paths);
    SORT_FALLING(site, &sites, site->seconds);
    sites.count = min_u64(sites.count, LISTED_SITES);
    return sites;
}

static void add_window(struct result *result, struct saved_flaw *saved, enum flaw flaw)
{
    const struct sums_row row = facet_of(result, flaw, FACET_PLACE);
    const struct cell *largest = row.cells;
    for (const struct cell *cell = row.cells; cell != row.end; cell++)
        largest = cell->sum > largest->sum ? cell : largest;
    const struct window_place *place = &result->windows->places.at[cell_column(largest)];
    SET(saved, window_site, site_value(result, place->activity));
    if (place->name != NO_TEXT)
        SET(saved, window_name, name_value(result, place->name));
    SET(saved, window_share, ticks_in(largest->sum) / ticks_in(row.sum));
}

static void add_partners(struct result *result, struct saved_flaw *saved)
{
    for (uint32_t rank = 0; rank < result->trace->definitions.ranks.count; rank++) {
        const struct sums_row row = sums_find_row(&result->replay->fence_partners, rank);
        struct saved_numbers targets = {0};
        for (const struct cell *cell = row.cells; cell != row.end; cell++)
            APPEND(result->pool, &targets, cell_column(cell));
        APPEND(result->pool, PUT(saved, partners), targets);
    }
}

static struct saved_numbers rank_list(const struct result *result, enum flaw flaw, enum flaw_facet facet)
{
    const struct sums_row row = facet_of(result, flaw, facet);
    return row_list(result, &row, result->trace->definitions.ranks.count);
}

static struct saved_flaw flaw_value(struct result *result, enum flaw flaw)
{
    const struct sums_row totals = facet_of(result, flaw, FACET_TOTALS);
    const struct cell own = row_cell(&totals, TOTAL_OWN), waiting = row_cell(&totals, TOTAL_WAITING),
                      operations = row_cell(&totals, TOTAL_OPERATIONS);
    struct saved_flaw saved = {.id = flaw_name(flaw)};
    SET(&saved, seconds, seconds_value(result, ticks_in(own.sum + waiting.sum)));
    SET(&saved, recording_seconds, seconds_value(result, ticks_in(row_cell(&totals, TOTAL_RECORDING).sum)));
    SET(&saved, calls, (double)own.count);
    SET(&saved, waiting_seconds, seconds_value(result, ticks_in(waiting.sum)));
    SET(&saved, waits, (double)waiting.count);
    SET(&saved, operations, (double)operations.count);
    SET(&saved, bytes, ticks_in(operations.sum));
    SET(&saved, sites, site_list(result, flaw));
    add_window(result, &saved, flaw);
    SET(&saved, by_rank, rank_list(result, flaw, FACET_RANK));
    SET(&saved, by_target, rank_list(result, flaw, FACET_TARGET));
    SET(&saved, by_late_rank, rank_list(result, flaw, FACET_LATE_RANK));
    if (flaw == FLAW_NEEDLESS_FENCE)
        add_partners(result, &saved);
    return saved;
}

void add_flaws(struct result *result)
{
    for (enum flaw flaw = NO_FLAW + 1; flaw < FLAW_COUNT; flaw++)
        if (facet_of(result, flaw, FACET_PLACE).sum)
            APPEND(result->pool, PUT(result->saved, flaws), flaw_value(result, flaw));
    SORT_FALLING(flaw, &result->saved->flaws, flaw->seconds);
}
