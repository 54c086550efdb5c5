#include "analyzer/model/phase.h"

#include "analyzer/model/queries.h"

static bool is_on_path(const struct saved_texts *path, const char *name)
{
    EACH (function, path)
        if (text_is(*function, name))
            return true;
    return false;
}

static bool is_inside(const struct saved_site *site, const char *name)
{
    return is_on_path(&site->path, name);
}

static struct saved_site_list sites_inside(struct pool *pool, const struct saved_site_list *sites,
                                           const char *name)
{
    struct saved_site_list inside = {0};
    EACH (site, sites)
        if (is_inside(site, name))
            APPEND(pool, &inside, *site);
    return inside;
}

static struct saved_numbers sum_of_bins(struct pool *pool, const struct saved_site_list *sites)
{
    struct saved_numbers sums = {0};
    EACH (site, sites)
        EACH (seconds, &site->by_bin) {
            if (seconds_index == sums.count)
                APPEND(pool, &sums, 0);
            sums.at[seconds_index] += *seconds;
        }
    return sums;
}

static void add_patterns(struct saved_result *phase, const struct saved_result *result, const char *name)
{
    struct pool *pool = result_pool(phase);
    struct saved_pattern_list *patterns = PUT(phase, patterns);
    EACH (entry, &result->patterns) {
        struct saved_pattern part = {.id = entry->id};
        COPY(&part, entry, parent);
        SET(&part, sites, sites_inside(pool, &entry->sites, name));
        SET(&part, seconds, seconds_of_sites(&part.sites));
        EACH (site, &part.sites)
            ADD(&part, instances, site->instances);
        if (result->bin_ranks <= 1)
            SET(&part, by_rank, sum_of_bins(pool, &part.sites));
        struct saved_instance_list *worst = PUT(&part, worst);
        EACH (instance, &entry->worst)
            if (is_inside(&instance->site, name))
                APPEND(pool, worst, *instance);
        ADD(&phase->seconds, waiting, pattern_counts(entry) ? part.seconds : 0);
        if (part.seconds > 0)
            APPEND(pool, patterns, part);
    }
    SORT_FALLING(pattern, patterns, pattern->seconds);
}

static struct saved_times times_of(const struct saved_site_list *profile, double ranks)
{
    struct saved_times times = {0};
    EACH (activity, profile) {
        ADD(&times, total, main_thread_seconds(activity));
        if (activity->has_main_thread_seconds)
            ADD(&times, thread_total, activity->seconds);
        ADD(&times, mpi, text_is(activity->kind, "mpi") ? activity->seconds : 0);
        if (text_is(activity->kind, "device_call"))
            ADD(&times, device_calls, activity->seconds);
    }
    times.wall = share_of(times.total, ranks);
    return times;
}

/* Of a cause outside the function, the part that samples found in it. */
static struct saved_site sampled_part(struct pool *pool, const struct saved_result *result,
                                      const struct saved_site *cause, const char *name)
{
    struct saved_site part = code_of(cause);
    EACH (share, &cause->functions) {
        const struct saved_excess *entry = excess_entry_of(result, share->reason, share->name);
        if (!entry || !is_on_path(&entry->path, name))
            continue;
        if (!part.has_reason)
            SET(&part, reason, share->reason);
        APPEND(pool, PUT(&part, functions), *share);
        part.seconds += share->seconds;
        EACH (seconds, &entry->by_rank) {
            if (seconds_index == part.by_rank.count)
                APPEND(pool, PUT(&part, by_rank), 0);
            part.by_rank.at[seconds_index] += share->seconds * share_of(*seconds, entry->seconds);
        }
    }
    return part;
}

static void add_causes(struct saved_result *phase, const struct saved_result *result, const char *name)
{
    struct pool *pool = result_pool(phase);
    struct saved_site_list *causes = PUT(phase, causes);
    EACH (cause, &result->causes) {
        const struct saved_site part =
            is_inside(cause, name) ? *cause : sampled_part(pool, result, cause, name);
        if (part.seconds > 0)
            APPEND(pool, causes, part);
    }
    SORT_FALLING(cause, causes, cause->seconds);
}

static void add_flaws(struct saved_result *phase, const struct saved_result *result, const char *name)
{
    EACH (flaw, &result->flaws) {
        bool belongs = flaw->sites.count && is_inside(flaw->sites.at, name);
        EACH (cause, &phase->causes)
            belongs |= named_number(&cause->flaws, flaw->id) > 0;
        if (belongs)
            APPEND(result_pool(phase), PUT(phase, flaws), *flaw);
    }
}

static void add_devices(struct saved_result *phase, const struct saved_result *result, const char *name)
{
    if (!result->has_devices)
        return;
    struct saved_devices *devices = PUT(phase, devices);
    COPY(devices, &result->devices, ranks);
    COPY(devices, &result->devices, streams);
    SET(devices, starved, sites_inside(result_pool(phase), &result->devices.starved, name));
    EACH (work, &result->devices.work)
        if (is_inside(&work->site, name))
            APPEND(result_pool(phase), PUT(devices, work), *work);
}

static double sampled_seconds(const struct saved_result *result, const char *name)
{
    EACH (function, &result->functions)
        if (text_is(function->name, name))
            return function->seconds;
    return 0;
}

struct saved_result *phase_result(const struct saved_result *result, const char *name)
{
    struct saved_result *phase = result_new();
    struct pool *pool = result_pool(phase);
    SET(phase, profile, sites_inside(pool, &result->profile, name));
    if (!phase->profile.count && sampled_seconds(result, name) <= 0) {
        result_free(phase);
        return NULL;
    }
    COPY(phase, result, format);
    COPY(phase, result, ranks);
    COPY(phase, result, bin_ranks);
    COPY(phase, result, events);
    COPY(phase, result, complete);
    COPY(phase, result, warnings);
    COPY(phase, result, openmp);
    COPY(phase, result, counters);
    COPY(phase, result, hosts);
    COPY(phase, result, executables);
    COPY(phase, result, run);
    COPY(phase, result, survey);
    COPY(phase, result, chains);
    SET(phase, selection, result->selection);
    SET(&phase->selection, phase, name);
    SET(phase, seconds, times_of(&phase->profile, reported_ranks(result)));
    if (!phase->profile.count) {
        SET(&phase->seconds, total, sampled_seconds(result, name));
        phase->seconds.wall = phase->seconds.total / reported_ranks(result);
    }
    SET(&phase->selection, run_waiting, result->seconds.waiting);
    COPY(phase, result, excess);
    COPY(phase, result, sampling);
    add_causes(phase, result, name);
    add_flaws(phase, result, name);
    add_devices(phase, result, name);
    SET(phase, polling, sites_inside(pool, &result->polling, name));
    SET(phase, collective_use, sites_inside(pool, &result->collective_use, name));
    add_patterns(phase, result, name);

    struct saved_critical_path *path = PUT(phase, critical_path);
    SET(path, sites, sites_inside(pool, &result->critical_path.sites, name));
    SET(path, seconds, seconds_of_sites(&path->sites));
    if (result->bin_ranks <= 1)
        SET(path, by_rank, sum_of_bins(pool, &path->sites));
    record_finish(&shape_result, phase);
    return phase;
}
