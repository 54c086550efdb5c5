#include "analyzer/predictions/changes.h"

#include "analyzer/support/allocate.h"
#include "analyzer/support/parallel.h"

#include <math.h>

void target_add_activity(struct target *target, const struct trace *trace, uint32_t activity, double share)
{
    if (!target->of_activity.count)
        TABLE_ZEROS(&target->of_activity, trace->activities.all.count);
    target->of_activity.at[activity] = (float)fmin(target->of_activity.at[activity] + share, 1);
}

void target_add_everywhere(struct target *target, const struct trace *trace)
{
    for (uint32_t id = FIXED_ACTIVITIES; id < trace->activities.all.count; id++)
        target_add_activity(target, trace, id, 1);
}

void target_add_named(struct target *target, const struct trace *trace, const bool *is_named, bool with_calls)
{
    const struct activities *activities = &trace->activities;
    TABLE(bool) is_inside = {0};
    TABLE_ZEROS(&is_inside, activities->paths.count);
    for (size_t path = ROOT_PATH + 1; path < activities->paths.count; path++)
        is_inside.at[path] =
            is_inside.at[activities->paths.at[path].parent] || is_named[activities->paths.at[path].name];
    for (uint32_t id = FIXED_ACTIVITIES; id < activities->all.count; id++) {
        const struct activity *activity = &activities->all.at[id];
        if (is_inside.at[activity->path] && activity->kind != ACTIVITY_STREAM_IDLE &&
            (with_calls || computes(activity) || is_device_work(activity) ||
             is_named[activities->paths.at[activity->path].name]))
            target_add_activity(target, trace, id, 1);
    }
    TABLE_FREE(&is_inside);

    const struct functions *functions = &trace->functions;
    TABLE_ZEROS(&target->of_node, functions->nodes.count);
    for (size_t node = ROOT_NODE + 1; node < functions->nodes.count; node++)
        target->of_node.at[node] = target->of_node.at[functions->nodes.at[node].parent] ||
                                   is_named[functions->all.at[functions->nodes.at[node].function].name];
    for (size_t string = 0; string < trace->definitions.strings.strings.count; string++)
        TABLE_PUSH(&target->of_callee, is_named[string]);
}

bool *list_code_names(const struct trace *trace)
{
    const size_t strings = trace->definitions.strings.strings.count;
    const struct functions *functions = &trace->functions;
    TABLE(uint64_t) seen = {0};
    TABLE_ZEROS(&seen, strings);
    for (size_t path = ROOT_PATH + 1; path < trace->activities.paths.count; path++)
        seen.at[trace->activities.paths.at[path].name] = 1;
    TABLE(bool) is_sampled = {0};
    TABLE_ZEROS(&is_sampled, functions->nodes.count);
    TABLE_EACH (sample, &trace->samples.all) {
        is_sampled.at[node_of_context(functions, sample_context(trace, sample))] = true;
        seen.at[sample->subject] |= sample->reason != REASON_IO && is_computation_at(trace, sample->segment);
    }
    for (size_t node = functions->nodes.count; node-- > ROOT_NODE + 1;) {
        is_sampled.at[functions->nodes.at[node].parent] |= is_sampled.at[node];
        seen.at[functions->all.at[functions->nodes.at[node].function].name] |= is_sampled.at[node];
    }
    all_reduce(REDUCE_OR, seen.at, seen.count);
    bool *is_name = allocate(strings, sizeof *is_name);
    for (size_t string = 0; string < strings; string++)
        is_name[string] = seen.at[string] && string != NO_TEXT;
    TABLE_FREE(&seen);
    TABLE_FREE(&is_sampled);
    return is_name;
}

void changes_broadcast(change_table *changes)
{
    size_t count = changes->count;
    broadcast_from_root(&count, sizeof count);
    if (!is_root_process())
        TABLE_ZEROS(changes, count);
    TABLE_EACH (change, changes) {
        broadcast_from_root(&change->kind, sizeof change->kind);
        broadcast_from_root(&change->flaw, sizeof change->flaw);
        broadcast_from_root(&change->amount, sizeof change->amount);
        broadcast_from_root(&change->target.reasons, sizeof change->target.reasons);
        TABLE_BROADCAST(&change->target.of_activity);
        TABLE_BROADCAST(&change->target.of_node);
        TABLE_BROADCAST(&change->target.of_callee);
        TABLE_BROADCAST(&change->target.ranks);
        TABLE_BROADCAST(&change->target.activities);
    }
}

void changes_free(change_table *changes)
{
    TABLE_EACH (change, changes) {
        TABLE_FREE(&change->target.of_activity);
        TABLE_FREE(&change->target.of_node);
        TABLE_FREE(&change->target.of_callee);
        TABLE_FREE(&change->target.ranks);
        TABLE_FREE(&change->target.activities);
    }
    TABLE_FREE(changes);
}
