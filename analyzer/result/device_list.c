/* `devices`, and their parts of `seconds` and `efficiency`. */
#include "analyzer/model/queries.h"
#include "analyzer/result/values.h"

enum { STARVING_ACTIVITIES = 20 };

static struct saved_device_work work_value(struct result *result, uint32_t activity)
{
    const struct profile *profile = result->profile;
    const uint64_t *facts = &result->devices->work.at[(size_t)activity * WORK_FACTS];
    struct saved_device_work work = {.site = activity_value(result, activity)};
    SET(&work.site, seconds, seconds_value(result, (double)profile->time.at[activity]));
    SET(&work.site, calls, (double)profile->visits.at[activity]);
    SET(&work.site, min_seconds, seconds_value(result, (double)profile->least.at[activity]));
    SET(&work.site, max_seconds, seconds_value(result, (double)profile->most.at[activity]));
    if (facts[WORK_BYTES])
        SET(&work.site, bytes, (double)facts[WORK_BYTES]);
    SET(&work, launch_seconds, seconds_value(result, (double)facts[WORK_LAUNCHING]));
    SET(&work, blocking_seconds, seconds_value(result, (double)facts[WORK_BLOCKING]));
    return work;
}

static void add_starving(struct result *result, struct saved_site_list *list)
{
    const size_t ranks = result->trace->definitions.ranks.count;
    row_table rows = {0};
    struct sparse_sums rest = {0};
    rank_rows(&result->devices->starved, FIXED_ACTIVITIES, MAX_ACTIVITIES, ranks, &rows, &rest);
    for (size_t i = 0; i < rows.count && i < STARVING_ACTIVITIES; i++) {
        struct saved_site site = activity_value(result, (uint32_t)rows.at[i].row);
        SET(&site, seconds, seconds_value(result, ticks_in(rows.at[i].sum)));
        SET(&site, by_rank, row_list(result, &rows.at[i], ranks));
        APPEND(result->pool, list, site);
    }
    TABLE_FREE(&rows);
    sums_free(&rest);
}

static void add_streams(struct result *result, struct saved_stream_list *list)
{
    const struct trace *trace = result->trace;
    for (uint32_t location = 0; location < trace->definitions.locations.count; location++) {
        if (!is_stream(trace, location))
            continue;
        struct saved_stream stream = {.rank = rank_of(trace, location),
                                      .thread = thread_number(trace, location)};
        SET(&stream, name, name_value(result, trace->definitions.locations.at[location].name));
        SET(&stream, seconds, seconds_value(result, (double)result->devices->busy.at[location]));
        APPEND(result->pool, list, stream);
    }
}

static void add_factors(struct result *result)
{
    const struct devices *devices = result->devices;
    struct saved_efficiency *factors = &result->saved->efficiency;
    const double outside_mpi = (double)result->profile->useful;
    if (result->saved->seconds.device_calls > 0)
        SET(factors, offload, 1 - share_of((double)result->profile->useful_in_device_calls, outside_mpi));
    if (!devices->most_active)
        return;
    const double wall = (double)(result->selection->end - result->selection->begin) -
                        (double)result->unrecorded / result->selection->rank_count;
    const double mean = share_of((double)devices->sums[DEVICE_KERNELS], (double)devices->sums[DEVICE_RANKS]);
    SET(factors, device, share_of(mean, wall));
    SET(factors, device_load_balance, devices->most_kernels ? mean / (double)devices->most_kernels : 1);
    SET(factors, device_communication, (double)devices->most_kernels / (double)devices->most_active);
    SET(factors, device_orchestration, share_of((double)devices->most_active, wall));
}

void add_devices(struct result *result)
{
    const struct devices *devices = result->devices;
    if (!devices)
        return;
    struct saved_devices *saved = PUT(result->saved, devices);
    SET(saved, ranks, (double)devices->sums[DEVICE_RANKS]);
    SET(saved, idle_seconds, seconds_value(result, (double)devices->sums[DEVICE_IDLE]));
    SET(saved, idle_waiting_seconds, seconds_value(result, (double)devices->sums[IDLE_IN_WAITING]));
    struct saved_device_work_list *work = PUT(saved, work);
    uint64_t in_calls = 0, blocking_by_name = 0;
    for (uint32_t id = FIXED_ACTIVITIES; id < result->trace->activities.all.count; id++) {
        const struct activity *activity = &result->trace->activities.all.at[id];
        in_calls += activity->kind == ACTIVITY_DEVICE_CALL ? result->profile->time.at[id] : 0;
        blocking_by_name += role_blocks_on_device(activity->role) ? result->profile->time.at[id] : 0;
        if (is_device_work(activity) && result->profile->visits.at[id])
            APPEND(result->pool, work, work_value(result, id));
    }
    SORT_FALLING(each, work, each->site.seconds);
    SET(saved, blocking_seconds,
        seconds_value(result, (double)(blocking_by_name + devices->sums[HOST_BLOCKING])));
    add_starving(result, PUT(saved, starved));
    add_streams(result, PUT(saved, streams));
    SET(&result->saved->seconds, device_calls, seconds_value(result, (double)in_calls));
    if (result->causes)
        SET(&result->saved->seconds, device_waiting, seconds_value(result, (double)result->device_waiting));
    if (result->saved->has_efficiency)
        add_factors(result);
}
