#include "analyzer/load/activities.h"

#include "analyzer/support/exchange.h"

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

/* The root adopts the others' paths, then their activities. */
struct offer {
    uint32_t process;
    uint32_t is_path;
    struct path path;
    struct activity activity;
};

struct unification {
    struct activities *activities;
    TABLE(id_table) paths_of; /* on the root: its ids for each process's paths */
    id_table *renumbered;
};

static void adopt(void *context, const void *record, void *answer)
{
    struct unification *unification = context;
    struct offer offer = *(const struct offer *)record;
    id_table *paths = &unification->paths_of.at[offer.process];
    if (!paths->count)
        TABLE_PUSH(paths, ROOT_PATH);
    uint32_t id;
    if (offer.is_path) {
        id = path_intern(unification->activities, paths->at[offer.path.parent], offer.path.name);
        TABLE_PUSH(paths, id);
    } else {
        offer.activity.path = paths->at[offer.activity.path];
        id = activity_intern(unification->activities, offer.activity);
    }
    memcpy(answer, &id, sizeof id);
}

static void take_id_answer(void *context, const void *record, const void *answer)
{
    const struct unification *unification = context;
    if (!((const struct offer *)record)->is_path)
        TABLE_PUSH(unification->renumbered, *(const uint32_t *)answer);
}

static void offer_to_root(struct activities *activities, id_table *renumbered)
{
    struct unification unification = {.activities = activities, .renumbered = renumbered};
    TABLE_ZEROS(&unification.paths_of, process_count());
    struct exchange exchange = {.record_size = sizeof(struct offer),
                                .answer_size = sizeof(uint32_t),
                                .receive = adopt,
                                .take_answer = take_id_answer,
                                .context = &unification};
    exchange_open(&exchange);
    const uint32_t me = (uint32_t)process_index();
    for (size_t i = 1; me && i < activities->paths.count; i++)
        exchange_send(&exchange, 0, &(struct offer){me, true, .path = activities->paths.at[i]},
                      exchange.record_size);
    for (uint32_t i = 0; i < activities->all.count; i++) {
        if (me)
            exchange_send(&exchange, 0, &(struct offer){me, false, .activity = activities->all.at[i]},
                          exchange.record_size);
        else
            TABLE_PUSH(renumbered, i);
    }
    exchange_close(&exchange);
    TABLE_EACH (paths, &unification.paths_of)
        TABLE_FREE(paths);
    TABLE_FREE(&unification.paths_of);
}

void activities_unify(struct activities *activities, id_table *renumbered)
{
    offer_to_root(activities, renumbered);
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
