/* Weighs the one-sided flaws against the causes. A target that computes causes the waiting for its progress,
 * but to balance that computation would be the wrong advice. */
#include "analyzer/findings/cost_groups.h"

#include <math.h>

#define NOTABLE_CLAIM 0.01 /* of the run */
#define MOST_OF_GROUP 0.5
#define EFFECTIVE 0.5 /* of a flaw's waiting: what its remedy must save, summed over the ranks */

static double caused_through(const struct saved_result *result, const struct saved_flaw *flaw)
{
    double seconds = 0;
    EACH (cause, &result->causes)
        seconds += named_number(&cause->flaws, flaw->id);
    return seconds;
}

/* The write that a rank spins for comes no sooner if it stops spinning. */
static bool has_remedy(const struct saved_flaw *flaw)
{
    return flaw_named(flaw->id) != FLAW_REMOTE_SPIN;
}

bool may_replace_causes(const struct saved_result *result, const struct saved_flaw *flaw)
{
    return has_remedy(flaw) && caused_through(result, flaw) > NOTABLE_CLAIM * result->seconds.total;
}

/* The part of a group's waiting. A thread without a core is not the program's fault. */
static double claim_on(const struct saved_result *result, const struct cost_group *group,
                       const struct saved_flaw *flaw)
{
    double claimed = 0, whole = 0;
    for (size_t i = 0; !text_is(group->reason, "preempted") && i < group->causes.count; i++) {
        const struct saved_site *cause = &result->causes.at[(size_t)group->causes.at[i]];
        claimed += group->shares.at[i] * named_number(&cause->flaws, flaw->id);
        whole += group->shares.at[i] * cause->seconds;
    }
    return group->seconds * share_of(claimed, whole);
}

static struct cost_group group_of(const struct saved_result *result, const struct saved_flaw *flaw)
{
    const enum flaw kind = flaw_named(flaw->id);
    const bool blames_targets =
        kind == FLAW_NO_PROGRESS || kind == FLAW_HOT_TARGET || kind == FLAW_SHARED_COUNTER;
    struct cost_group group = {.reason = "unknown",
                               .function = "",
                               .flaw = flaw,
                               .seconds = fmax(caused_through(result, flaw), flaw->waiting_seconds),
                               .by_rank = blames_targets ? flaw->by_target : flaw->by_rank};
    group.passed_on = group.seconds - flaw->waiting_seconds;
    group.is_simulated = flaw->has_predicted_wall && !result->selection.has_phase;
    const double avoided = has_remedy(flaw) ? flaw->seconds : flaw->seconds - flaw->waiting_seconds;
    group.gain = group.is_simulated ? fmax(result->seconds.wall - flaw->predicted_wall, 0)
                                    : (avoided - flaw->recording_seconds) / reported_ranks(result);
    return group;
}

/* A phase has only the whole run's prediction, which it cannot compare. */
static bool is_effective(const struct saved_result *result, const struct cost_group *group)
{
    return group->is_simulated
               ? group->gain * reported_ranks(result) >= EFFECTIVE * group->seconds
               : result->selection.has_phase && flaw_named(group->flaw->id) == FLAW_NO_PROGRESS;
}

void add_flaw_groups(const struct saved_result *result, group_table *groups)
{
    const size_t of_causes = groups->count;
    EACH (flaw, &result->flaws)
        if (flaw_named(flaw->id) != NO_FLAW && flaw->sites.count)
            TABLE_PUSH(groups, group_of(result, flaw));
    for (size_t i = of_causes; i < groups->count; i++) {
        struct cost_group *group = &groups->at[i];
        double most = 0;
        for (struct cost_group *other = groups->at; other < groups->at + of_causes; other++) {
            const double claim = claim_on(result, other, group->flaw);
            if (claim > most) {
                most = claim;
                group->behind = other;
                group->reason = other->reason;
            }
            if (claim > MOST_OF_GROUP * other->seconds && is_effective(result, group))
                other->seconds = other->gain = 0;
        }
    }
}
