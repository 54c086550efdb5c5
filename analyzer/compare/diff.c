#include "analyzer/compare/diff.h"

#include "analyzer/compare/function_match.h"
#include "analyzer/compare/site_match.h"
#include "analyzer/model/queries.h"

#include <math.h>
#include <stdlib.h>

/* Waiting that grows by less than this share of the run is noise, however large its growth in percent. */
#define NOISE_SHARE 0.01

DIFF_RECORDS(DEFINE_RECORD, DEFINE_NAMED)

static void add_side(struct saved_change *change, bool is_b, double seconds)
{
    *change = change_of(change->a + (is_b ? 0 : seconds), change->b + (is_b ? seconds : 0));
}

static struct saved_site_change_list diff_sites(struct pool *pool, const struct saved_site_list *before,
                                                const struct saved_site_list *after,
                                                const struct moves *moves)
{
    struct saved_site_change_list changes = {0};
    struct string_table keys = {0};
    for (int is_b = 0; is_b < 2; is_b++)
        EACH (site, is_b ? after : before) {
            char *key = site_key(site);
            const size_t number = key_number(&keys, is_b ? key : moved_key(moves, key));
            free(key);
            while (number >= changes.count)
                APPEND(pool, &changes, (struct saved_site_change){0});
            struct saved_site_change *change = &changes.at[number];
            add_side(&change->seconds, is_b, site->seconds);
            change->code = code_of(site);
            if (!is_b)
                SET_OR_NULL(change, source_a, site->has_source, site->source);
        }
    string_table_free(&keys);
    SORT_FALLING(change, &changes, fabs(change->seconds.change));
    return changes;
}

static const struct saved_site_list *sites_of(const struct saved_result *result, const char *id)
{
    static const struct saved_site_list none;
    const struct saved_pattern *pattern = saved_pattern_of(result, id);
    return pattern ? &pattern->sites : &none;
}

static struct saved_pattern_change_list diff_patterns(struct pool *pool, const struct saved_result *before,
                                                      const struct saved_result *after,
                                                      const struct moves *moves)
{
    struct saved_pattern_change_list changes = {0};
    struct string_table ids = {0};
    for (int is_b = 0; is_b < 2; is_b++)
        EACH (entry, &(is_b ? after : before)->patterns) {
            const char *id = entry->id;
            const size_t number = key_number(&ids, id);
            while (number >= changes.count) {
                struct saved_pattern_change change = {
                    .id = id, .sites = diff_sites(pool, sites_of(before, id), sites_of(after, id), moves)};
                SET_OR_NULL(&change, parent, entry->has_parent, entry->parent);
                APPEND(pool, &changes, change);
            }
            add_side(&changes.at[number].seconds, is_b, entry->seconds);
        }
    string_table_free(&ids);
    SORT_FALLING(change, &changes, fabs(change->seconds.change));
    return changes;
}

static struct saved_function_change_list diff_functions(struct pool *pool, const struct saved_result *before,
                                                        const struct saved_result *after)
{
    struct saved_function_change_list changes = {0};
    function_gaps gaps =
        find_function_gaps(pool, (const struct saved_result *[]){before, after}, (double[]){-1, 1});
    TABLE_EACH (gap, &gaps) {
        struct saved_function_change change = {
            .name = gap->name, .seconds = change_of(gap->seconds[0], gap->seconds[1]), .noise = gap->noise};
        SET_OR_NULL(&change, source, *gap->source, gap->source);
        APPEND(pool, &changes, change);
    }
    TABLE_FREE(&gaps);
    SORT_FALLING(change, &changes, fabs(change->seconds.change));
    return changes;
}

/* Of every number that both records have. */
static struct saved_named_changes diff_numbers(struct pool *pool, const struct shape *shape,
                                               const void *before, const void *after)
{
    struct saved_named_changes changes = {0};
    const char *a = before, *b = after;
    for (const struct shape_field *field = shape->fields(); field->shape; field++)
        if (field->shape == &shape_number && a[field->has] && b[field->has])
            APPEND(pool, &changes,
                   (saved_named_change){field->key, change_of(*(const saved_number *)(a + field->offset),
                                                              *(const saved_number *)(b + field->offset))});
    return changes;
}

struct diff diff_of(struct pool *pool, const struct saved_result *before, const struct saved_result *after)
{
    struct moves moves = match_sites(before, after);
    struct saved_diff saved = {
        .format = 1,
        .complete = !is_incomplete(before) && !is_incomplete(after),
        .ranks = change_of(reported_ranks(before), reported_ranks(after)),
        .seconds = diff_numbers(pool, &shape_times, &before->seconds, &after->seconds),
        .counts = diff_numbers(pool, &shape_counts, &before->counts, &after->counts),
        .efficiency = diff_numbers(pool, &shape_efficiency, &before->efficiency, &after->efficiency),
        .patterns = diff_patterns(pool, before, after, &moves),
        .causes = diff_sites(pool, &before->causes, &after->causes, &moves),
    };
    moves_free(&moves);
    if (before->functions.count && after->functions.count)
        SET(&saved, functions, diff_functions(pool, before, after));
    record_finish(&shape_diff, &saved);
    return (struct diff){saved, before, after};
}

const char *diff_regression(const struct diff *diff, double percent)
{
    const struct saved_change wall = CHANGE_IN(diff, seconds.wall);
    const double before = share_of(diff->a->seconds.waiting, diff->saved.ranks.a);
    const double growth = share_of(diff->b->seconds.waiting, diff->saved.ranks.b) - before;
    if (wall.change > percent / 100 * wall.a)
        return "the run time";
    if (growth > percent / 100 * before && growth > NOISE_SHARE * wall.a)
        return "the waiting per rank";
    return NULL;
}
