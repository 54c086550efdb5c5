#include "analyzer/compare/diff.h"

#include "analyzer/compare/site_match.h"
#include "analyzer/model/fields.h"

#include <math.h>
#include <stdlib.h>

/* Waiting that grows by less than this share of the run is noise, however large its growth in percent. */
#define NOISE_SHARE 0.01

static json_t *new_change(double before, double after)
{
    return json_pack("{sfsfsf}", "a", before, "b", after, "change", after - before);
}

/* Adds an item's seconds to one side of the change under this key, and returns that change. */
static json_t *add_side(json_t *changes, const char *key, const char *side, const json_t *item)
{
    if (!field(changes, key))
        json_object_set_new_nocheck(changes, key, new_change(0, 0));
    json_t *change = field(changes, key);
    field_add(change, side, field_number(item, "seconds"));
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

static json_t *diff_sites(const json_t *before, const json_t *after, const json_t *moves)
{
    json_t *changes = json_object();
    EACH_ITEM (site, before) {
        char *key = site_key(site);
        json_t *change = add_side(changes, field(moves, key) ? field_text(moves, key) : key, "a", site);
        copy_site(change, site);
        json_object_set(change, "source_a", field(site, "source"));
        free(key);
    }
    EACH_ITEM (site, after) {
        char *key = site_key(site);
        copy_site(add_side(changes, key, "b", site), site);
        free(key);
    }
    return sorted_changes(changes);
}

static json_t *diff_patterns(const json_t *before, const json_t *after, const json_t *moves)
{
    json_t *changes = json_object();
    for (int side = 0; side < 2; side++)
        EACH_ITEM (entry, side ? after : before) {
            const char *id = field_text(entry, "id");
            json_t *change = add_side(changes, id, side ? "b" : "a", entry);
            if (field(change, "id"))
                continue;
            json_object_set_new(change, "id", json_string(id));
            json_object_set(change, "parent", field(entry, "parent") ? field(entry, "parent") : json_null());
            json_object_set_new(change, "sites",
                                diff_sites(field(list_find(before, "id", id), "sites"),
                                           field(list_find(after, "id", id), "sites"), moves));
        }
    return sorted_changes(changes);
}

static json_t *diff_numbers(const json_t *before, const json_t *after, const char *name)
{
    json_t *changes = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (field(before, name), key, value)
        if (field(field(after, name), key))
            json_object_set_new(changes, key,
                                new_change(json_number_value(value), field_number(field(after, name), key)));
    return changes;
}

json_t *diff_of(const json_t *before, const json_t *after)
{
    json_t *moves = match_sites(before, after);
    json_t *diff =
        json_pack("{sisbsosososososo}", "format", 1, "complete",
                  !json_is_false(field(before, "complete")) && !json_is_false(field(after, "complete")),
                  "ranks", new_change(reported_ranks(before), reported_ranks(after)), "seconds",
                  diff_numbers(before, after, "seconds"), "counts", diff_numbers(before, after, "counts"),
                  "efficiency", diff_numbers(before, after, "efficiency"), "patterns",
                  diff_patterns(field(before, "patterns"), field(after, "patterns"), moves), "causes",
                  diff_sites(field(before, "causes"), field(after, "causes"), moves));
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
