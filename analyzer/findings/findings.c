#include "analyzer/findings/cost_groups.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Shares of the run. A finding must reach one of the first two. */
#define NOTABLE_WAITING 0.01
#define NOTABLE_WITHOUT_WAITING 0.05
#define NOTABLE_GAIN 0.005
#define NOTABLE_COLLECTIVES 0.1

#define MOSTLY_WAITING 0.8 /* of a flaw's time */

enum { MAX_FINDINGS = 50, MAX_REMEDIES = 6 };

double caused_waiting(const struct saved_result *result)
{
    return result->selection.has_run_waiting ? result->selection.run_waiting : result->seconds.waiting;
}

struct phrase phrase_late_ranks(const struct saved_result *result, const struct cost_group *group,
                                const char *singular, const char *plural)
{
    const struct phrase ranks = phrase_main_ranks(result, &group->by_rank);
    struct phrase subject = phrase("%s %s", *ranks.text ? ranks.text : "ranks",
                                   main_rank_count(&group->by_rank) == 1 ? singular : plural);
    subject.text[0] = (char)toupper(subject.text[0]);
    return subject;
}

static struct phrase phrase_cost(const struct saved_result *result, const struct cost_group *group)
{
    const struct saved_flaw *flaw = group->flaw;
    if (flaw && flaw->waiting_seconds < MOSTLY_WAITING * flaw->seconds)
        return phrase("%s for these calls (%s of the run)", phrase_seconds(flaw->seconds).text,
                      phrase_percent(share_of(flaw->seconds, result->seconds.total)).text);
    struct phrase cost = phrase("%s of waiting (%s)", phrase_seconds(group->seconds).text,
                                phrase_percent(share_of(group->seconds, caused_waiting(result))).text);
    if (group->passed_on > 0.01 * group->seconds)
        phrase_append(&cost, ", %s of it passed on through other ranks%s",
                      phrase_seconds(group->passed_on).text, thread_waiting(result) > 0 ? " or threads" : "");
    return cost;
}

/* Only a replay gives a run time to the digit. */
static struct phrase phrase_gain(const struct saved_result *result, const struct cost_group *group,
                                 const struct wording *wording)
{
    const double wall = recorded_wall(result), share = share_of(group->gain, wall);
    const bool is_simulated = group->predicted || group->is_simulated;
    if (!wording->remedy || result->selection.has_phase || (share < NOTABLE_GAIN && !is_simulated))
        return phrase("%s", "");
    if (share < NOTABLE_GAIN)
        return phrase("None from %sthis alone: other delays would take its place.",
                      wording->remedy_kind == BALANCE ? "balancing " : "");
    if (group->predicted)
        return phrase("%s, %s.", wording->remedy,
                      phrase_prediction(group->predicted, result->seconds.wall, wall).text);
    return phrase(
        "%s, %s.", wording->remedy,
        phrase_new_time(is_simulated ? "" : "about ", wall - group->gain, result->seconds.wall, wall).text);
}

static struct wording wording_of(const struct saved_result *result, const struct cost_group *group)
{
    struct wording wording = {0};
    if (group->flaw)
        word_flaw(result, group, &wording);
    else if (group->issue)
        word_device(result, group, &wording);
    else if (!word_by_reason(result, group, &wording))
        word_by_cause(result, group, &wording);
    return wording;
}

/* The target that makes no progress is to be changed, and otherwise the call. */
static void place_flaw(struct saved_finding *finding, const struct cost_group *group)
{
    const struct saved_site *site = group->flaw->sites.at;
    const struct saved_excess *entry = group->behind ? group->behind->entry : NULL;
    const bool is_of_target = flaw_named(group->flaw->id) == FLAW_NO_PROGRESS && entry && *entry->name;
    SET(finding, function, is_of_target ? entry->name : site_function(site, 1));
    SET(finding, source, is_of_target ? entry->source : site->source);
    SET(finding, path, is_of_target ? entry->path : site->path);
}

static void place_on_device(struct saved_finding *finding, const struct saved_site *site)
{
    SET(finding, function, site_function(site, 0));
    SET(finding, source, site->source);
    SET(finding, path, site->path);
}

static struct saved_finding finding_of(const struct saved_result *result, struct pool *pool,
                                       const struct cost_group *group)
{
    struct wording wording = wording_of(result, group);
    const struct phrase text = group->cause || group->flaw
                                   ? phrase("%s: %s.", wording.claim.text, phrase_cost(result, group).text)
                                   : phrase("%s.", wording.claim.text);
    if (group->entry && *group->entry->call_source && !wording.clears_function)
        phrase_append(&wording.evidence, " It is called at %s.", group->entry->call_source);
    if (group->cause && *group->function && text_is(group->cause->kind, "region") &&
        !text_is(site_function(group->cause, 0), group->function))
        phrase_append(&wording.evidence, " It is part of the %s.", phrase_activity(group->cause).text);
    if (group->entry && result->selection.has_phase)
        phrase_append(&wording.evidence, " Samples are counted over all phases.");
    struct saved_finding finding = {.id = wording.id, .text = pool_text(pool, text.text)};
    SET(&finding, evidence, pool_text(pool, phrase("%s%s", wording.evidence.text, group->besides.text).text));
    SET(&finding, advice, wording.advice);
    SET(&finding, gain, pool_text(pool, phrase_gain(result, group, &wording).text));
    SET(&finding, gain_seconds, group->gain);
    if (group->predicted)
        finding.predicted = *group->predicted;
    SET(&finding, seconds, group->seconds);
    SET(&finding, reason, group->reason);
    if (*group->function && !wording.clears_function) {
        SET(&finding, function, group->function);
        SET(&finding, source, group->entry->source);
    }
    if (group->cause && !text_is(group->reason, "preempted"))
        SET(&finding, path, *group->function ? group->entry->path : group->cause->path);
    if (group->flaw)
        place_flaw(&finding, group);
    if (group->issue)
        place_on_device(&finding, group->cause ? group->cause : group->site);
    const double threshold = main_threshold(&group->by_rank);
    struct saved_numbers *ranks = PUT(&finding, ranks);
    EACH (seconds, &group->by_rank)
        if (*seconds >= threshold)
            APPEND(pool, ranks, (double)seconds_index);
    finding.causes = group->causes;
    finding.cause_shares = group->shares;
    add_trend(result, pool, group, &finding);
    record_finish(&shape_finding, &finding);
    return finding;
}

/* Those worth a finding, by falling gain. */
static ranking rank_by_gain(const struct saved_result *result, group_table *groups)
{
    const double wall = recorded_wall(result),
                 total = fmax(result->seconds.total, result->seconds.thread_total);
    ranking order = {0};
    TABLE_EACH (group, groups) {
        group->gain = fmin(group->gain, wall);
        /* Among those that gain nothing, the costliest comes first. */
        if (group->seconds > NOTABLE_WAITING * total || group->gain > NOTABLE_WITHOUT_WAITING * wall)
            ranking_add(&order, group, group->gain + 1e-9 * group->seconds);
    }
    ranking_sort(&order);
    return order;
}

void propose_remedies(const struct saved_result *result, struct pool *pool, remedy_table *remedies)
{
    group_table groups = {0};
    group_costs(result, pool, &groups);
    ranking order = rank_by_gain(result, &groups);
    for (size_t i = 0; i < order.count && remedies->count < MAX_REMEDIES; i++) {
        const struct cost_group *group = order.at[i].item;
        const struct wording wording = wording_of(result, group);
        if (!wording.remedy || wording.is_estimate)
            continue;
        TABLE_PUSH(remedies, remedy_of(result, pool, group, &wording));
        TABLE_LAST(remedies)->finding = (size_t)(group - groups.at);
    }
    TABLE_FREE(&order);
    TABLE_FREE(&groups);
}

struct saved_finding_list find_what_to_fix(const struct saved_result *result, const remedy_table *remedies,
                                           struct pool *pool)
{
    group_table groups = {0};
    group_costs(result, pool, &groups);
    TABLE_EACH (remedy, remedies) {
        groups.at[remedy->finding].predicted = &remedy->predicted;
        groups.at[remedy->finding].gain = fmax(result->seconds.wall - remedy->predicted.predicted_wall, 0);
    }
    ranking order = rank_by_gain(result, &groups);
    struct saved_finding_list findings = {0};
    for (size_t i = 0; i < order.count && i < MAX_FINDINGS; i++)
        APPEND(pool, &findings, finding_of(result, pool, order.at[i].item));
    TABLE_FREE(&order);
    TABLE_FREE(&groups);
    return findings;
}

struct costly_collectives find_costly_collectives(const struct saved_result *result)
{
    struct costly_collectives found = {0};
    double largest = 0;
    EACH (use, &result->collective_use) {
        /* No guideline covers a barrier, or a collective with oneself. */
        if (strcmp(site_function(use, 0), "MPI_Barrier") == 0 || use->comm_size < 2)
            continue;
        found.seconds += use->seconds;
        if (use->seconds > largest) {
            largest = use->seconds;
            found.comm_size = (double)use->comm_size;
        }
    }
    return share_of(found.seconds, result->seconds.total) < NOTABLE_COLLECTIVES
               ? (struct costly_collectives){0}
               : found;
}
