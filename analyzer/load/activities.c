#include "analyzer/load/activities.h"

#include "analyzer/support/parallel.h"
#include "analyzer/support/tree.h"

#include <string.h>

void activities_start(struct activities *activities)
{
    TABLE_PUSH(&activities->paths, (struct path){0});
    activity_intern(activities, (struct activity){.kind = ACTIVITY_UNKNOWN});
    activity_intern(activities, (struct activity){.kind = ACTIVITY_UNKNOWN, .source.line = DAMAGED});
    activity_intern(activities, (struct activity){.kind = ACTIVITY_FLUSH});
    activity_intern(activities, (struct activity){.kind = ACTIVITY_UNKNOWN, .source.line = SUMMED});
}

void activities_free(struct activities *activities)
{
    TABLE_FREE(&activities->paths);
    TABLE_FREE(&activities->all);
    TABLE_FREE(&activities->counts);
    id_map_free(&activities->path_ids);
    string_table_free(&activities->activity_ids);
}

uint32_t path_intern(struct activities *activities, uint32_t parent, uint32_t name)
{
    uint32_t path = id_map_get(&activities->path_ids, id_pair(parent, name));
    if (path == ID_NONE) {
        path = (uint32_t)activities->paths.count;
        require_memory(id_map_put(&activities->path_ids, id_pair(parent, name), path));
        TABLE_PUSH(&activities->paths, (struct path){parent, name});
    }
    return path;
}

uint32_t activity_intern(struct activities *activities, struct activity activity)
{
    const uint32_t id = string_table_add_bytes(&activities->activity_ids, &activity, sizeof activity);
    require_memory(id != ID_NONE);
    if (id >= MAX_ACTIVITIES)
        abort_analysis("the trace is beyond Tarry's limit of %d call paths", MAX_ACTIVITIES);
    if (id == activities->all.count) {
        TABLE_PUSH(&activities->all, activity);
        TABLE_PUSH(&activities->counts, (struct activity_counts){0});
    }
    return id;
}

/* What a process sends its parent: this, its paths and its activities. */
struct offer {
    size_t paths, activities;
};

/* Lists this process's id for each of the offer's activities. */
static void adopt(struct activities *activities, const struct offer *offer, id_table *ids)
{
    const struct path *paths = (const struct path *)(offer + 1);
    id_table path_ids = {0};
    TABLE_PUSH(&path_ids, ROOT_PATH);
    for (size_t i = ROOT_PATH + 1; i < offer->paths; i++)
        TABLE_PUSH(&path_ids, path_intern(activities, path_ids.at[paths[i].parent], paths[i].name));
    for (size_t i = 0; i < offer->activities; i++) {
        struct activity activity = ((const struct activity *)(paths + offer->paths))[i];
        activity.path = path_ids.at[activity.path];
        TABLE_PUSH(ids, activity_intern(activities, activity));
    }
    TABLE_FREE(&path_ids);
}

static void offer_to_parent(const struct activities *activities)
{
    const struct offer offer = {activities->paths.count, activities->all.count};
    const size_t path_bytes = offer.paths * sizeof(struct path),
                 activity_bytes = offer.activities * sizeof(struct activity);
    byte_table bytes = {0};
    memcpy(table_room(&bytes, sizeof offer), &offer, sizeof offer);
    memcpy(table_room(&bytes, path_bytes), activities->paths.at, path_bytes);
    memcpy(table_room(&bytes, activity_bytes), activities->all.at, activity_bytes);
    send_to_parent(bytes.at, bytes.count);
    TABLE_FREE(&bytes);
}

/* The activities go up the tree, and the root's ids for them come down. */
static void renumber(struct activities *activities, id_table *renumbered)
{
    struct adopted {
        uint32_t child;
        id_table ids;
    } children[MAX_TREE_CHILDREN] = {0}, *end = children;
    byte_table offer = {0};
    for (uint32_t child = 0; receive_from_child(&child, &offer); offer.count = 0) {
        end->child = child;
        adopt(activities, (const struct offer *)offer.at, &end++->ids);
    }
    TABLE_FREE(&offer);
    offer_to_parent(activities);
    for (uint32_t id = 0; id < activities->all.count; id++)
        TABLE_PUSH(renumbered, id);
    if (!is_root_process())
        receive_bytes(tree_parent((uint32_t)process_index()), renumbered->at,
                      renumbered->count * sizeof(uint32_t));
    for (struct adopted *adopted = children; adopted < end; adopted++) {
        TABLE_EACH (id, &adopted->ids)
            *id = renumbered->at[*id];
        send_bytes(adopted->child, adopted->ids.at, adopted->ids.count * sizeof(uint32_t));
        TABLE_FREE(&adopted->ids);
    }
}

void activities_unify(struct activities *activities, id_table *renumbered)
{
    renumber(activities, renumbered);
    uint64_t sizes[2] = {activities->paths.count, activities->all.count};
    broadcast_from_root(sizes, sizeof sizes);
    if (!is_root_process()) {
        TABLE_ZEROS(&activities->paths, sizes[0]);
        TABLE_ZEROS(&activities->all, sizes[1]);
    }
    broadcast_from_root(activities->paths.at, sizes[0] * sizeof *activities->paths.at);
    broadcast_from_root(activities->all.at, sizes[1] * sizeof *activities->all.at);

    __typeof__(activities->counts) counts = {0};
    TABLE_ZEROS(&counts, sizes[1]);
    for (size_t i = 0; i < renumbered->count; i++)
        counts.at[renumbered->at[i]] = activities->counts.at[i];
    TABLE_FREE(&activities->counts);
    activities->counts = counts;
    id_map_free(&activities->path_ids);
    string_table_free(&activities->activity_ids);
}

uint64_t call_site_key(const struct activities *activities, uint32_t id)
{
    const struct activity *activity = &activities->all.at[id];
    const struct path *call = &activities->paths.at[activity->path];
    const uint32_t caller = call->parent == ROOT_PATH ? ID_NONE : activities->paths.at[call->parent].name;
    return hash_mix(id_pair(call->name, caller)) ^ id_pair(activity->source.file, activity->source.line);
}
