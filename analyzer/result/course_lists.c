/* The periods and the main causes of `course`. */
#include "analyzer/result/values.h"

static struct saved_period period_value(struct result *result, size_t index)
{
    const struct periods *periods = &result->period_times->periods;
    const struct period_costs *costs = &result->causes->by_period;
    struct saved_period period = {0};
    SET(&period, start,
        seconds_value(
            result, (double)overlap(0, periods->edges[index], result->trace->first_init_leave, UINT64_MAX)));
    struct saved_times *times = PUT(&period, seconds);
    SET(times, wall, seconds_value(result, (double)period_length(periods, index)));
    SET(times, total, seconds_value(result, (double)periods->recorded[index]));
    SET(times, mpi, seconds_value(result, (double)result->period_times->mpi[index]));
    SET(times, waiting, 0);
    saved_named_numbers *by_pattern = PUT(&period, patterns);
    for (size_t id = 0; id < PATTERN_COUNT; id++) {
        const double seconds =
            seconds_value(result, (double)result->period_times->waiting[id * COURSE_PERIODS + index]);
        if (seconds <= 0)
            continue;
        named_add(result->pool, by_pattern, patterns[id]->id, seconds);
        ADD(times, waiting, seconds);
        if (patterns[id]->between_threads)
            ADD(times, thread_waiting, seconds);
        if (patterns[id]->of_device)
            ADD(times, device_waiting, seconds);
    }
    SET(&period, caused_seconds, seconds_value(result, costs->all[index]));
    SET(&period, stretch_seconds, seconds_value(result, costs->stretch[index]));
    return period;
}

static struct saved_main_cause cause_value(struct result *result, const struct main_cause *cause)
{
    const uint32_t groups = result->causes->by_period.groups;
    struct saved_main_cause saved = {.seconds = seconds_value(result, cause->ticks)};
    SET(&saved, site, activity_value(result, cause->activity));
    for (size_t i = 0; i < result->cause_activities.count; i++)
        if (result->cause_activities.at[i] == cause->activity)
            SET(&saved, cause, i);
    if (cause->entry != ID_NONE) {
        const struct excess_entry *entry = &result->causes->excess.entries.at[cause->entry];
        SET(&saved, reason, reason_names[entry->reason]);
        if (entry->function != NO_FUNCTION) {
            SET(&saved, function, function_name(result, entry->function));
            SET(&saved, source, context_source(result, entry->context));
        }
    }
    for (size_t period = 0; period < COURSE_PERIODS; period++) {
        struct saved_numbers by_group = {0};
        RESERVE(result->pool, &by_group, groups);
        double ticks = 0;
        for (size_t i = period * groups; i < (period + 1) * groups; i++) {
            APPEND(result->pool, &by_group, seconds_value(result, cause->cells.at[i]));
            ticks += cause->cells.at[i];
        }
        APPEND(result->pool, PUT(&saved, by_period), seconds_value(result, ticks));
        APPEND(result->pool, PUT(&saved, late), by_group);
    }
    return saved;
}

void add_course(struct result *result)
{
    if (!result->causes || !period_length(&result->period_times->periods, 0))
        return;
    struct saved_course *course = PUT(result->saved, course);
    SET(course, ranks_per_group, result->causes->by_period.group_ranks);
    for (size_t period = 0; period < COURSE_PERIODS; period++)
        APPEND(result->pool, PUT(course, periods), period_value(result, period));
    struct saved_main_cause_list *causes = PUT(course, causes);
    TABLE_EACH (cause, &result->causes->by_period.causes)
        APPEND(result->pool, causes, cause_value(result, cause));
}
