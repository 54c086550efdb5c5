#include "analyzer/predictions/effects.h"

#include "analyzer/support/parallel.h"

struct applying {
    const struct visits *visits;
    TABLE(double) left;      /* by portion: its share as scaled, less what was balanced */
    TABLE(double) pool;      /* by group */
    TABLE(uint64_t) samples; /* by owned location */
};

/* How much of a portion belongs to the target. */
static double share_in(struct applying *applying, const struct target *target, const struct portion *portion)
{
    const struct trace *trace = applying->visits->graph->trace;
    const struct visit_group *group = &applying->visits->groups.at[portion->group];
    if (!(target->reasons >> portion->reason & 1) ||
        (target->activities.count && !target->activities.at[group->activity]) ||
        (target->ranks.count && !target->ranks.at[rank_of(trace, group->location)]))
        return 0;
    const double whole = target->of_activity.count ? target->of_activity.at[group->activity] : 0;
    const bool by_stack =
        target->of_node.count && (target->of_node.at[portion->node] || target->of_callee.at[portion->callee]);
    applying->samples.at[group->location - trace->first_location] +=
        portion->reason != UNSAMPLED && (by_stack || whole > 0);
    return by_stack ? 1 : whole;
}

static void scale(struct applying *applying, const struct target *target, double factor)
{
    const struct portion *portions = applying->visits->portions.at;
    for (size_t i = 0; i < applying->left.count; i++)
        applying->left.at[i] *= 1 - share_in(applying, target, &portions[i]) * (1 - factor);
}

static void fill_pool(struct applying *applying, const struct target *target, bool of_streams, double *pool)
{
    const struct visits *visits = applying->visits;
    const struct portion *portions = visits->portions.at;
    for (size_t i = 0; i < applying->left.count; i++) {
        if (is_stream(visits->graph->trace, visits->groups.at[portions[i].group].location) != of_streams)
            continue;
        const double taken = applying->left.at[i] * share_in(applying, target, &portions[i]);
        pool[portions[i].group] += taken;
        applying->left.at[i] -= taken;
    }
}

/* A device's work goes only to other devices that run it. */
static void balance_streams(struct effects *effects, struct applying *applying, const struct target *target,
                            enum balancing balancing)
{
    TABLE(double) pool = {0};
    TABLE_ZEROS(&pool, applying->visits->groups.count);
    fill_pool(applying, target, true, pool.at);
    balance(effects, applying->visits, pool.at, balancing == BALANCE_PERIODS ? BALANCE_TOTALS : balancing);
    TABLE_FREE(&pool);
}

/* Whether only samples say where most of the target is. */
static bool needs_samples(const struct target *target, const struct trace *trace)
{
    bool has_computation = false;
    for (size_t id = 0; id < target->of_activity.count; id++)
        has_computation |= target->of_activity.at[id] > 0 && (computes(&trace->activities.all.at[id]) ||
                                                              is_device_work(&trace->activities.all.at[id]));
    bool has_stacks = false;
    TABLE_EACH (is_in, &target->of_node)
        has_stacks |= *is_in;
    return target->reasons != ANY_REASON || (!has_computation && (has_stacks || !target->of_activity.count));
}

static void count_samples(struct effects *effects, struct applying *applying, const struct change *change)
{
    uint64_t most = 1;
    TABLE_EACH (samples, &applying->samples) {
        most = max_u64(most, *samples);
        *samples = 0;
    }
    if (!change->flaw && needs_samples(&change->target, applying->visits->graph->trace))
        effects->samples += all_reduce_one(REDUCE_MAX, most);
}

void effects_make(struct effects *effects, const struct visits *visits, const struct change *changes,
                  size_t count, enum balancing balancing)
{
    const size_t threads = visits->graph->trace->timelines.count;
    struct applying applying = {.visits = visits};
    effects->balanced = 0;
    effects->samples = 0;
    TABLE_ZEROS(&effects->of_group, visits->groups.count);
    TABLE_ZEROS(&effects->handovers, threads * visits->periods);
    TABLE_ZEROS(&applying.pool, visits->groups.count);
    TABLE_ZEROS(&applying.samples, threads);
    TABLE_EACH (portion, &visits->portions)
        TABLE_PUSH(&applying.left, portion->share);
    for (const struct change *change = changes; change < changes + count; change++)
        if (change->kind == CHANGE_SCALE || change->kind == CHANGE_REMOVE) {
            scale(&applying, &change->target, change->kind == CHANGE_SCALE ? change->amount : 0);
            count_samples(effects, &applying, change);
        }
    for (const struct change *change = changes; change < changes + count; change++)
        if (change->kind == CHANGE_BALANCE) {
            if (visits->graph->trace->definitions.stream_count)
                balance_streams(effects, &applying, &change->target, balancing);
            fill_pool(&applying, &change->target, false, applying.pool.at);
            count_samples(effects, &applying, change);
            if (balancing == BALANCE_PERIODS)
                continue;
            balance(effects, visits, applying.pool.at, balancing);
            TABLE_ZEROS(&applying.pool, visits->groups.count);
        }
    if (balancing == BALANCE_PERIODS)
        hand_over(effects, visits, applying.pool.at);
    for (size_t i = 0; i < applying.left.count; i++)
        effects->of_group.at[visits->portions.at[i].group].factor += applying.left.at[i];
    TABLE_FREE(&applying.left);
    TABLE_FREE(&applying.pool);
    TABLE_FREE(&applying.samples);
}

void effects_free(struct effects *effects)
{
    TABLE_FREE(&effects->of_group);
    TABLE_FREE(&effects->handovers);
}
