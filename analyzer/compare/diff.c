#include "analyzer/compare/diff.h"

#include "analyzer/compare/site_match.h"
#include "analyzer/model/queries.h"
#include "analyzer/support/json_tree.h"

#include <math.h>
#include <stdlib.h>

/* Waiting that grows by less than this share of the run is noise, however large its growth in percent. */
#define NOISE_SHARE 0.01

static json_t *new_change(double before, double after)
{
    return json_pack("{sfsfsf}", "a", before, "b", after, "change", after - before);
}

/* Adds an item's seconds to one side of the change under this key, and returns that change. */
static json_t *add_side(json_t *changes, const char *key, const char *side, double seconds)
{
    if (!field(changes, key))
        json_object_set_new_nocheck(changes, key, new_change(0, 0));
    json_t *change = field(changes, key);
    field_add(change, side, seconds);
    json_object_set_new(change, "change", json_real(field_number(change, "b") - field_number(change, "a")));
    return change;
}

/* Consumes the object, and lists its values with the largest change, of either sign, first. */
static json_t *sorted_changes(json_t *changes)
{
    json_t *list = json_array();
    const char *key;
    json_t *change;
    json_object_foreach (changes, key, change) {
        field_add(change, "size", fabs(field_number(change, "change")));
        json_array_append(list, change);
    }
    list_sort(list, "size");
    json_object_foreach (changes, key, change)
        json_object_del(change, "size");
    json_decref(changes);
    return list;
}

static json_t *diff_sites(const struct saved_site_list *before, const struct saved_site_list *after,
                          const json_t *moves)
{
    json_t *changes = json_object();
    EACH (site, before) {
        char *key = site_key(site);
        json_t *change =
            add_side(changes, field(moves, key) ? field_text(moves, key) : key, "a", site->seconds);
        copy_site(change, site);
        json_object_set(change, "source_a", field(site->json, "source"));
        free(key);
    }
    EACH (site, after) {
        char *key = site_key(site);
        copy_site(add_side(changes, key, "b", site->seconds), site);
        free(key);
    }
    return sorted_changes(changes);
}

static const struct saved_site_list *sites_of(const struct saved_result *result, const char *id)
{
    static const struct saved_site_list none;
    const struct saved_pattern *pattern = saved_pattern_of(result, id);
    return pattern ? &pattern->sites : &none;
}

static json_t *diff_patterns(const struct saved_result *before, const struct saved_result *after,
                             const json_t *moves)
{
    json_t *changes = json_object();
    for (int side = 0; side < 2; side++)
        EACH (entry, &(side ? after : before)->patterns) {
            const char *id = entry->id;
            json_t *change = add_side(changes, id, side ? "b" : "a", entry->seconds);
            if (field(change, "id"))
                continue;
            json_object_set_new(change, "id", json_string(id));
            json_object_set(change, "parent", entry->has_parent ? field(entry->json, "parent") : json_null());
            json_object_set_new(change, "sites",
                                diff_sites(sites_of(before, id), sites_of(after, id), moves));
        }
    return sorted_changes(changes);
}

/* Of every number that both objects have, known to this release or not. */
static json_t *diff_numbers(const json_t *old, const json_t *new)
{
    json_t *changes = json_object();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)old, key, value)
        if (field(new, key))
            json_object_set_new(changes, key, new_change(json_number_value(value), field_number(new, key)));
    return changes;
}

json_t *diff_of(const struct saved_result *before, const struct saved_result *after)
{
    json_t *moves = match_sites(before, after);
    json_t *diff = json_pack(
        "{sisbsosososososo}", "format", 1, "complete", !is_incomplete(before) && !is_incomplete(after),
        "ranks", new_change(reported_ranks(before), reported_ranks(after)), "seconds",
        diff_numbers(before->seconds.json, after->seconds.json), "counts",
        diff_numbers(before->counts.json, after->counts.json), "efficiency",
        diff_numbers(before->efficiency.json, after->efficiency.json), "patterns",
        diff_patterns(before, after, moves), "causes", diff_sites(&before->causes, &after->causes, moves));
    json_decref(moves);
    return diff;
}

const char *diff_regression(const json_t *diff, double percent)
{
    const json_t *ranks = field(diff, "ranks");
    const json_t *wall = field(field(diff, "seconds"), "wall");
    const json_t *waiting = field(field(diff, "seconds"), "waiting");
    const double before = share_of(field_number(waiting, "a"), field_number(ranks, "a"));
    const double growth = share_of(field_number(waiting, "b"), field_number(ranks, "b")) - before;
    if (field_number(wall, "change") > percent / 100 * field_number(wall, "a"))
        return "the run time";
    if (growth > percent / 100 * before && growth > NOISE_SHARE * field_number(wall, "a"))
        return "the waiting per rank";
    return NULL;
}
