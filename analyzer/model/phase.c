#include "analyzer/model/phase.h"

#include "analyzer/model/fields.h"

#include <string.h>

static bool is_inside(const json_t *site, const char *name)
{
    EACH_ITEM (function, field(site, "path"))
        if (strcmp(value_text(function), name) == 0)
            return true;
    return false;
}

static json_t *sites_inside(const json_t *sites, const char *name)
{
    json_t *inside = json_array();
    EACH_ITEM (site, sites)
        if (is_inside(site, name))
            json_array_append(inside, (json_t *)site);
    return inside;
}

static json_t *sum_of_bins(const json_t *sites)
{
    json_t *sums = json_array();
    EACH_ITEM (site, sites)
        EACH_ITEM (value, field(site, "by_bin")) {
            if (value_index == json_array_size(sums))
                json_array_append_new(sums, json_real(0));
            json_real_set(json_array_get(sums, value_index),
                          number_at(sums, value_index) + json_number_value(value));
        }
    return sums;
}

/* Of a pattern or the critical path. */
static json_t *part_inside(const json_t *result, const json_t *whole, const char *name)
{
    json_t *sites = sites_inside(field(whole, "sites"), name);
    json_t *part = json_pack("{so}", "sites", sites);
    field_add(part, "seconds", list_sum(sites, "seconds"));
    if (field_number(result, "bin_ranks") <= 1)
        json_object_set_new(part, "by_rank", sum_of_bins(sites));
    return part;
}

static json_t *patterns_inside(const json_t *result, const char *name, json_t *seconds)
{
    json_t *patterns = json_array();
    EACH_ITEM (entry, field(result, "patterns")) {
        json_t *part = part_inside(result, entry, name);
        json_object_set(part, "id", field(entry, "id"));
        json_object_set(part, "parent", field(entry, "parent"));
        json_object_set_new(part, "worst", sites_inside(field(entry, "worst"), name));
        field_add(part, "instances", list_sum(field(part, "sites"), "instances"));
        field_add(seconds, "waiting",
                  pattern_is_waiting(part) || pattern_is_threads(part) ? field_number(part, "seconds") : 0);
        if (field_number(part, "seconds") > 0)
            json_array_append(patterns, part);
        json_decref(part);
    }
    list_sort(patterns, "seconds");
    return patterns;
}

json_t *phase_result(const json_t *result, const char *name)
{
    static const char *const kept[] = {"format", "ranks",       "events", "complete", "warnings",
                                       "hosts",  "executables", "run",    "counters", "bin_ranks"};
    static const char *const filtered[] = {"profile", "causes", "polling", "collective_use"};
    json_t *phase = json_object();
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        json_object_set(phase, kept[i], field(result, kept[i]));
    for (size_t i = 0; i < sizeof filtered / sizeof *filtered; i++)
        json_object_set_new(phase, filtered[i], sites_inside(field(result, filtered[i]), name));
    if (!json_array_size(field(phase, "profile"))) {
        json_decref(phase);
        return NULL;
    }
    json_t *seconds = json_object();
    EACH_ITEM (activity, field(phase, "profile")) {
        field_add(seconds, "total", main_thread_seconds(activity));
        if (field(activity, "main_thread_seconds"))
            field_add(seconds, "thread_total", field_number(activity, "seconds"));
        field_add(seconds, "mpi", field_is(activity, "kind", "mpi") ? field_number(activity, "seconds") : 0);
    }
    field_add(seconds, "wall", share_of(field_number(seconds, "total"), reported_ranks(result)));
    json_object_set_new(phase, "patterns", patterns_inside(result, name, seconds));
    json_object_set_new(phase, "seconds", seconds);
    json_object_set_new(phase, "critical_path", part_inside(result, field(result, "critical_path"), name));

    json_t *selection =
        json_is_object(field(result, "selection")) ? json_copy(field(result, "selection")) : json_object();
    json_object_set_new(selection, "phase", json_string_nocheck(name));
    json_object_set_new(phase, "selection", selection);
    return phase;
}
