#include "analyzer/findings/cost_groups.h"

#define LATE_AT_ALL 0.2 /* of what makes a main rank: one that is left out would take the others' place */

struct remedy remedy_of(const struct saved_result *result, struct pool *pool, const struct cost_group *group,
                        const struct wording *wording)
{
    if (group->flaw)
        return (struct remedy){.function = "", .flaw = flaw_named(group->flaw->id)};
    struct remedy remedy = {.balances = wording->remedy_kind == BALANCE,
                            .is_lasting_only = group->is_lasting_only,
                            .factor = wording->factor,
                            .function = group->function,
                            .takes_stackless = group->takes_stackless};
    if (wording->remedy_kind == SCALE_ON_LATE_RANKS) {
        const double threshold = LATE_AT_ALL * main_threshold(&group->by_rank);
        EACH (seconds, &group->by_rank)
            if (*seconds >= threshold)
                APPEND(pool, &remedy.ranks, (double)seconds_index);
        /* Where all are late in turn, there are no others to catch up with. */
        remedy.balances = remedy.ranks.count == result->ranks && remedy.factor > 0;
    }
    /* A lost core comes back everywhere, and a function is balanced wherever it runs. */
    const bool is_of_cores = text_is(group->reason, "preempted");
    if (is_of_cores)
        remedy.function = "";
    if (!is_of_cores && !(remedy.balances && *remedy.function)) {
        remedy.causes = group->causes;
        remedy.shares = group->shares;
    }
    if (group->entry || is_of_cores)
        APPEND(pool, &remedy.reasons, group->reason);
    EACH (reason, &group->own_reasons)
        APPEND(pool, &remedy.reasons, *reason);
    return remedy;
}
