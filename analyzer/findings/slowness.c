/* Work that took longer, and may not have been more. */
#include "analyzer/findings/cost_groups.h"

#include <stdlib.h>

/* Shares of how much longer the late ranks took. The same code ran slower when instructions account for less
 * than the first, or when the other functions reach the second. */
#define EXPLAINED_BY_INSTRUCTIONS 0.33
#define AS_SLOW_ELSEWHERE 0.6
/* A neighbour on the host can slow the whole stretch by up to this factor. */
#define STRETCH_BY_NEIGHBOUR 1.5
/* A slow core adds to one function at most this many times what it adds to the probe, or to the others. */
#define UNEVEN_SLOWDOWN 5.0
#define CLEARLY_SLOWER 1.12 /* times the others' time, for the probe or for all other functions */
#define SLOWER_AT_ALL 1.05
#define SMALL_COST 0.03 /* of the run: what the least difference between cores can cause */
#define PASSING 0.78    /* of the excess in one half of the run */
#define FAIR_TURN 0.5   /* of an even share of the excess */

static bool is_on_slow_host(const struct saved_result *result, const struct cost_group *group)
{
    const struct rank_groups hosts = collect_groups(result, &result->hosts);
    bool is_slow = judge_hosts(result, &hosts) == HOST_IS_SLOW;
    const double threshold = main_threshold(&group->by_rank);
    EACH (seconds, &group->by_rank)
        is_slow = is_slow && (*seconds < threshold ||
                              text_is(rank_label(&result->hosts, seconds_index), hosts.at[0].name));
    free(hosts.at);
    return is_slow;
}

/* By the count of instructions, or on a host that is slow as a whole. */
static bool word_even_work(const struct saved_result *result, const struct cost_group *group, double ratio,
                           struct wording *wording)
{
    const struct saved_site *cause = group->cause;
    const bool is_even = !group->entry || (group->entry->has_other_ratio &&
                                           group->entry->other_ratio - 1 >= AS_SLOW_ELSEWHERE * (ratio - 1));
    const bool is_counted = cause->has_instruction_ratio && cause->work_ratio > 1;
    if (is_counted ? cause->instruction_ratio - 1 >= EXPLAINED_BY_INSTRUCTIONS * (cause->work_ratio - 1)
                   : !is_even || !is_on_slow_host(result, group))
        return false;
    wording->id = is_counted && !is_on_slow_host(result, group) ? "slower_instructions" : "slow_host";
    wording->claim =
        phrase_late_ranks(result, group, "runs the same code more slowly", "run the same code more slowly");
    wording->clears_function = is_even;
    if (!is_even)
        phrase_append(&wording->claim, " in %s", phrase_blamed(group).text);
    wording->evidence =
        is_counted
            ? phrase("That took %.2f times as long as on the other ranks, for %.2f times the instructions.",
                     cause->work_ratio, cause->instruction_ratio)
            : phrase("All functions alike took about %.2f times as long as on the ranks that waited.",
                     cause->work_ratio);
    wording->advice = text_is(wording->id, "slow_host")
                          ? "Unless more work was placed there, the host is slow: run once without it."
                          : "The work is even, so look at cache misses, memory placement, denormal numbers "
                            "and the core's clock.";
    set_even_remedy(wording, "At an even speed", ratio);
    return true;
}

static bool is_every_ranks_turn(const struct cost_group *group)
{
    const struct saved_numbers *by_rank = &group->entry->by_rank;
    size_t taking_turns = 0;
    EACH (seconds, by_rank)
        taking_turns += *seconds >= FAIR_TURN * group->entry->seconds / (double)by_rank->count;
    return taking_turns > 1 && taking_turns == by_rank->count;
}

static bool is_explained_by(double slowdown, double ratio)
{
    return ratio < FUNCTION_BY_NEIGHBOUR && ratio - 1 < UNEVEN_SLOWDOWN * (slowdown - 1);
}

static double core_ratio_of(const struct cost_group *group)
{
    return group->entry ? group->entry->core_ratio : group->cause->core_ratio;
}

static void add_measurements(const struct cost_group *group, double ratio, struct wording *wording)
{
    wording->evidence =
        group->entry
            ? phrase("It shows most in %s, which took %.1f times as long as on the ranks that waited.",
                     phrase_blamed(group).text, ratio)
            : phrase("The work took %.2f times as long as on the ranks that waited.", ratio);
    append_other_ratio(&wording->evidence, group->entry);
    append_core_ratio(&wording->evidence, core_ratio_of(group));
    set_even_remedy(wording, "At an even speed", ratio);
    wording->clears_function = true;
}

static bool word_slow_core(const struct saved_result *result, const struct cost_group *group, double ratio,
                           struct wording *wording)
{
    if (core_ratio_of(group) < CLEARLY_SLOWER || !is_explained_by(core_ratio_of(group), ratio))
        return false;
    wording->id = "slow_core";
    wording->claim = phrase_late_ranks(result, group, "ran on a slower core",
                                       main_rank_count(&group->by_rank) < (size_t)reported_ranks(result)
                                           ? "ran on slower cores"
                                           : "in turn ran on a slower core");
    wording->advice = "Suspect the machine before the code: a lower clock, or something busy on the core's "
                      "other hardware thread. Run again on whole nodes.";
    return true;
}

static bool may_be_the_core(const struct saved_result *result, const struct saved_excess *entry, double ratio)
{
    if (!entry->has_core_ratio)
        return entry->other_ratio >= CLEARLY_SLOWER && is_explained_by(entry->other_ratio, ratio);
    return is_explained_by(entry->core_ratio, ratio) ||
           (entry->core_ratio >= SLOWER_AT_ALL && entry->seconds < SMALL_COST * result->seconds.total);
}

/* A mild excess that passes, or that all functions or all ranks share, may be the machine's doing. */
static bool word_doubt(const struct saved_result *result, const struct cost_group *group, double ratio,
                       struct wording *wording)
{
    const struct saved_excess *entry = group->entry;
    if (!entry || ratio >= FUNCTION_BY_NEIGHBOUR)
        return false;
    if ((ratio < STRETCH_BY_NEIGHBOUR || entry->core_ratio >= SLOWER_AT_ALL) && is_every_ranks_turn(group)) {
        wording->id = "passing_slowdown";
        wording->claim = phrase("The ranks were slower in turn");
    } else if (entry->concentration >= PASSING && group->cause->work_ratio > 0 &&
               group->cause->work_ratio < STRETCH_BY_NEIGHBOUR) {
        wording->id = "passing_slowdown";
        wording->claim = phrase_late_ranks(result, group, "was slower for a part of the run",
                                           "were slower for a part of the run");
    } else if (may_be_the_core(result, entry, ratio)) {
        wording->id = "general_slowdown";
        wording->claim = phrase_late_ranks(result, group, "was somewhat slower", "were somewhat slower");
    } else {
        return false;
    }
    wording->advice = "More data there and a slower or shared core would both look like this. Run again, or "
                      "set TARRY_COUNTERS=instructions.";
    return true;
}

bool word_slowness(const struct saved_result *result, const struct cost_group *group, double ratio,
                   struct wording *wording)
{
    if (word_even_work(result, group, ratio, wording))
        return true;
    if (group->cause->has_instruction_ratio ||
        !(word_slow_core(result, group, ratio, wording) || word_doubt(result, group, ratio, wording)))
        return false;
    add_measurements(group, ratio, wording);
    return true;
}

void append_other_ratio(struct phrase *evidence, const struct saved_excess *entry)
{
    if (entry && entry->has_other_ratio)
        phrase_append(evidence, " For all other work, the factor is %.1f.", entry->other_ratio);
}

void append_core_ratio(struct phrase *evidence, double ratio)
{
    if (ratio > 0)
        phrase_append(evidence, " Tarry's own fixed test of the core took %.2f times as long.", ratio);
}
