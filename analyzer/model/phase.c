#include "analyzer/model/phase.h"

#include "analyzer/model/queries.h"
#include "analyzer/support/json_tree.h"

#include <string.h>

static bool is_inside(const struct saved_site *site, const char *name)
{
    EACH (function, &site->path)
        if (text_is(*function, name))
            return true;
    return false;
}

/* The sites of a list that lie inside, and their sums. */
struct part {
    json_t *sites;
    double seconds, instances;
};

static struct part part_of(const struct saved_site_list *sites, const char *name)
{
    struct part part = {.sites = json_array()};
    EACH (site, sites)
        if (is_inside(site, name)) {
            json_array_append(part.sites, (json_t *)site->json);
            part.seconds += site->seconds;
            part.instances += site->instances;
        }
    return part;
}

static json_t *sum_of_bins(const struct saved_site_list *sites, const char *name)
{
    json_t *sums = json_array();
    EACH (site, sites)
        for (size_t bin = 0, bins = is_inside(site, name) ? site->by_bin.count : 0; bin < bins; bin++) {
            if (bin == json_array_size(sums))
                json_array_append_new(sums, json_real(0));
            json_real_set(json_array_get(sums, bin),
                          json_real_value(json_array_get(sums, bin)) + site->by_bin.at[bin]);
        }
    return sums;
}

/* For a pattern or the critical path. Takes over the part's sites. */
static json_t *object_of(const struct saved_result *result, struct part part,
                         const struct saved_site_list *sites, const char *name)
{
    json_t *object = json_pack("{so}", "sites", part.sites);
    field_add(object, "seconds", part.seconds);
    if (result->bin_ranks <= 1)
        json_object_set_new(object, "by_rank", sum_of_bins(sites, name));
    return object;
}

static json_t *patterns_inside(const struct saved_result *result, const char *name, json_t *seconds)
{
    json_t *patterns = json_array();
    EACH (entry, &result->patterns) {
        const struct part part = part_of(&entry->sites, name);
        json_t *object = object_of(result, part, &entry->sites, name), *worst = json_array();
        EACH (instance, &entry->worst)
            if (is_inside(&instance->site, name))
                json_array_append(worst, (json_t *)instance->json);
        json_object_set(object, "id", field(entry->json, "id"));
        json_object_set(object, "parent", field(entry->json, "parent"));
        json_object_set_new(object, "worst", worst);
        field_add(object, "instances", part.instances);
        field_add(seconds, "waiting",
                  pattern_is_waiting(entry) || pattern_is_threads(entry) ? part.seconds : 0);
        if (part.seconds > 0)
            json_array_append(patterns, object);
        json_decref(object);
    }
    list_sort(patterns, "seconds");
    return patterns;
}

/* NULL when nothing lies inside. */
static json_t *seconds_inside(const struct saved_result *result, const char *name)
{
    json_t *seconds = NULL;
    EACH (activity, &result->profile) {
        if (!is_inside(activity, name))
            continue;
        seconds = seconds ? seconds : json_object();
        field_add(seconds, "total", main_thread_seconds(activity));
        if (activity->has_main_thread_seconds)
            field_add(seconds, "thread_total", activity->seconds);
        field_add(seconds, "mpi", text_is(activity->kind, "mpi") ? activity->seconds : 0);
    }
    if (seconds)
        field_add(seconds, "wall", share_of(field_number(seconds, "total"), reported_ranks(result)));
    return seconds;
}

struct saved_result *phase_result(const struct saved_result *result, const char *name)
{
    static const char *const kept[] = {"format", "ranks",       "events", "complete", "warnings",
                                       "hosts",  "executables", "run",    "counters", "bin_ranks"};
    json_t *seconds = seconds_inside(result, name);
    if (!seconds)
        return NULL;
    json_t *phase = json_object();
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        json_object_set(phase, kept[i], field(result->json, kept[i]));
    json_object_set_new(phase, "profile", part_of(&result->profile, name).sites);
    json_object_set_new(phase, "causes", part_of(&result->causes, name).sites);
    json_object_set_new(phase, "polling", part_of(&result->polling, name).sites);
    json_object_set_new(phase, "collective_use", part_of(&result->collective_use, name).sites);
    json_object_set_new(phase, "patterns", patterns_inside(result, name, seconds));
    json_object_set_new(phase, "seconds", seconds);
    const struct saved_site_list *path = &result->critical_path.sites;
    json_object_set_new(phase, "critical_path", object_of(result, part_of(path, name), path, name));

    json_t *selection = result->has_selection ? json_copy((json_t *)result->selection.json) : json_object();
    json_object_set_new(selection, "phase", json_string_nocheck(name));
    json_object_set_new(phase, "selection", selection);
    return result_read(phase, NULL);
}
