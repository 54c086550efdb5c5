#include "analyzer/findings/cost_groups.h"

#include "analyzer/model/roles.h"
#include "common/min_max.h"
#include "common/string_table.h"

#include <math.h>
#include <string.h>

#define HARDLY_SHARED 0.25      /* of the late ranks' time */
#define ROUNDING 1e-6           /* of a cause */
#define MOST_FORMATTING 20.0    /* times the I/O that it leads to */
#define MOST_WITHOUT_STACKS 3.0 /* times what a function is known to cost */

struct grouping {
    const struct saved_result *result;
    struct pool *pool;
    group_table *groups;
    struct string_table keys;
    size_t ranks;        /* that have figures */
    double *unexplained; /* of the cause at hand, by rank */
};

/* An estimate. Balancing leaves every rank with the mean. Anything else is taken away, so the ranks that
 * waited gain all of it. */
static double gain_of(const struct saved_result *result, const struct saved_site *cause,
                      const struct cost_group *group, double seconds)
{
    const double ranks = reported_ranks(result);
    const bool is_balanced = text_is(group->reason, "work") || text_is(group->reason, "unknown");
    if (holds_up_threads(cause))
        return seconds / fmax(share_of(result->seconds.thread_total, recorded_wall(result)), ranks);
    if (is_balanced && is_computation(cause) && cause->has_predicted_wall && !result->selection.has_phase)
        return fmax(result->seconds.wall - cause->predicted_wall, 0) * seconds / cause->seconds;
    const double late = group->entry ? (double)main_rank_count(&group->entry->by_rank) : ranks;
    return seconds / (is_balanced || 2 * late > ranks ? ranks : ranks - late);
}

static struct cost_group *group_for(struct grouping *grouping, const char *key, struct cost_group first)
{
    const uint32_t index = string_table_add(&grouping->keys, key);
    require_memory(index != ID_NONE);
    if (index == grouping->groups->count) {
        const size_t ranks = grouping->ranks;
        first.by_rank =
            (struct saved_numbers){pool_allocate(grouping->pool, ranks, sizeof(double)), ranks, ranks};
        TABLE_PUSH(grouping->groups, first);
    }
    return &grouping->groups->at[index];
}

static void add_part(struct grouping *grouping, struct cost_group *group, const struct saved_site *cause,
                     double seconds)
{
    const struct saved_result *result = grouping->result;
    if (seconds > group->of_cause) {
        group->cause = cause;
        group->of_cause = seconds;
        group->is_simulated = cause->has_predicted_wall && is_computation(cause) &&
                              !holds_up_threads(cause) &&
                              (text_is(group->reason, "work") || text_is(group->reason, "unknown"));
    }
    group->cause_count++;
    APPEND(grouping->pool, &group->causes, (double)(cause - result->causes.at));
    APPEND(grouping->pool, &group->shares, seconds / cause->seconds);
    group->seconds += seconds;
    group->passed_on +=
        cause->has_direct_seconds ? seconds * (1 - cause->direct_seconds / cause->seconds) : 0;
    group->gain += gain_of(result, cause, group, seconds);
}

static double add_explained(struct grouping *grouping, const struct saved_site *cause, const char *reason,
                            const char *function, double seconds)
{
    const struct saved_excess *entry = excess_entry_of(grouping->result, reason, function);
    if (!entry || seconds <= ROUNDING * cause->seconds)
        return 0;
    struct cost_group *group =
        group_for(grouping, phrase("%td", entry - grouping->result->excess.at).text,
                  (struct cost_group){.reason = entry->reason, .function = entry->name, .entry = entry});
    add_part(grouping, group, cause, seconds);
    for (size_t rank = 0; rank < group->by_rank.count; rank++) {
        const double part = seconds * share_of(number_at(&entry->by_rank, rank), entry->seconds);
        group->by_rank.at[rank] += part;
        grouping->unexplained[rank] -= part;
    }
    return seconds;
}

static void add_rest(struct grouping *grouping, const struct saved_site *cause, double seconds)
{
    const char *reason =
        text_is(cause->kind, "flush") || (!is_computation(cause) && text_is(cause->reason, "io")) ? "io"
        : text_is(cause->reason, "device")                                                        ? "device"
        : cause->reasons.work > 0                                                                 ? "work"
                                                                                                  : "unknown";
    const struct phrase key =
        phrase("%s %d %.200s %.200s", is_computation(cause) ? "" : cause->kind, holds_up_threads(cause),
               site_function(cause, 0), site_role(cause, 0) == PATH_FUNCTION ? "" : phrase_site(cause).text);
    struct cost_group *group =
        group_for(grouping, key.text, (struct cost_group){.reason = reason, .function = ""});
    add_part(grouping, group, cause, seconds);
    double whole = 0;
    for (size_t rank = 0; rank < group->by_rank.count; rank++)
        whole += fmax(grouping->unexplained[rank], 0);
    for (size_t rank = 0; rank < group->by_rank.count; rank++)
        group->by_rank.at[rank] += seconds * share_of(fmax(grouping->unexplained[rank], 0), whole);
}

static void divide_cause(struct grouping *grouping, const struct saved_site *cause)
{
    struct {
        const char *reason;
        double seconds;
    } parts[] = {{"preempted", cause->reasons.preempted},
                 {"io", cause->reasons.io},
                 {"blocked", cause->reasons.blocked},
                 {"kernel", cause->reasons.kernel}};
    /* Within a call, all but the lack of a core is how the library does its job. */
    const size_t part_count = is_computation(cause) ? sizeof parts / sizeof *parts : 1;
    for (size_t rank = 0; rank < grouping->ranks; rank++)
        grouping->unexplained[rank] = number_at(&cause->by_rank, rank);
    double rest = cause->seconds;
    EACH (share, &cause->functions) {
        rest -= add_explained(grouping, cause, share->reason, share->name, share->seconds);
        for (size_t i = 0; i < part_count; i++)
            parts[i].seconds -= text_is(parts[i].reason, share->reason) ? share->seconds : 0;
    }
    for (size_t i = 0; i < part_count; i++)
        rest -= add_explained(grouping, cause, parts[i].reason, "", parts[i].seconds);
    if (rest > ROUNDING * cause->seconds)
        add_rest(grouping, cause, rest);
}

/* Cores that all ranks lack alike cost time without any waiting. */
static void add_shared_preemption(struct grouping *grouping)
{
    const struct saved_result *result = grouping->result;
    const struct saved_numbers *preempted = &result->sampling.preempted_by_rank;
    const struct saved_excess *entry = excess_entry_of(result, "preempted", "");
    double least = INFINITY, most = 0;
    EACH (seconds, preempted) {
        least = *seconds > 0 || !*result->selection.ranks ? fmin(least, *seconds) : least;
        most = fmax(most, *seconds);
    }
    if (most <= 0 || result->selection.has_phase)
        return;
    struct cost_group *group =
        group_for(grouping, entry ? phrase("%td", entry - result->excess.at).text : "preempted",
                  (struct cost_group){.reason = "preempted", .function = "", .entry = entry});
    group->gain = fmin(group->gain + least, most);
    if (least > group->gain / 2)
        for (size_t rank = 0; rank < group->by_rank.count; rank++)
            group->by_rank.at[rank] = number_at(preempted, rank);
}

static size_t latest_rank(const struct cost_group *group)
{
    size_t latest = 0;
    EACH (seconds, &group->by_rank)
        latest = *seconds > group->by_rank.at[latest] ? seconds_index : latest;
    return latest;
}

/* A READ or WRITE may spend longer in Fortran's library, converting and copying, than on its file. */
static bool formats_for(const struct cost_group *work, const struct cost_group *io)
{
    return work->entry && text_is(work->reason, "work") && text_is(io->reason, "io") &&
           strstr(work->entry->callee, "gfortran") && work->seconds < MOST_FORMATTING * io->seconds;
}

static bool belongs_to(const struct cost_group *group, const struct cost_group *other)
{
    const bool is_lesser_reason = text_is(group->function, other->function) && !formats_for(other, group) &&
                                  (group->seconds < other->seconds || formats_for(group, other));
    const bool lacks_stacks = !*group->function && text_is(group->reason, other->reason) &&
                              group->seconds < MOST_WITHOUT_STACKS * other->seconds;
    return group->entry && *other->function && group->seconds > 0 && (is_lesser_reason || lacks_stacks) &&
           number_at(&other->by_rank, latest_rank(group)) >= main_threshold(&other->by_rank);
}

/* Page faults come with cache misses, and writes with formatting: one function of one rank makes one finding.
 * It also takes the samples of its reason that have no stack. */
static void join_reasons(struct pool *pool, group_table *groups)
{
    TABLE_EACH (group, groups) {
        struct cost_group *largest = NULL;
        for (size_t i = 0; group->entry && i < groups->count; i++)
            if (belongs_to(group, &groups->at[i]) && (!largest || groups->at[i].seconds > largest->seconds))
                largest = &groups->at[i];
        if (!largest)
            continue;
        if (*group->function)
            phrase_append(&largest->besides, " Of the waiting, %s is for its %s.",
                          phrase_seconds(group->seconds).text,
                          text_is(group->reason, "io")     ? "I/O"
                          : text_is(group->reason, "work") ? "work"
                                                           : phrase("%s time", group->reason).text);
        else
            phrase_append(&largest->besides,
                          " For %s of the waiting, samples show this reason but no function.",
                          phrase_seconds(group->seconds).text);
        if (*group->function && group->entry->waiter_share < HARDLY_SHARED)
            APPEND(pool, &largest->own_reasons, group->reason);
        largest->takes_stackless |= !*group->function;
        largest->seconds += group->seconds;
        largest->passed_on += group->passed_on;
        largest->gain += group->gain;
        group->seconds = group->gain = 0;
    }
}

/* Where samples find no function to even out, only what stays on the same ranks can be moved. */
static void keep_lasting_gain(const struct saved_result *result, struct cost_group *group)
{
    const double ranks = reported_ranks(result);
    if (group->entry || !text_is(group->reason, "work") || holds_up_threads(group->cause) ||
        *result->sampling.missing || ranks < 2)
        return;
    group->is_lasting_only = true;
    double above_mean = 0;
    EACH (seconds, &group->by_rank)
        above_mean += fmax(*seconds / group->seconds - 1 / ranks, 0);
    const double lasting = fmin(above_mean / (1 - 1 / ranks), 1);
    group->gain *= lasting;
    group->is_simulated &= lasting > 0.9;
}

void group_costs(const struct saved_result *result, struct pool *pool, group_table *groups)
{
    struct grouping grouping = {result, pool, groups, .ranks = result->sampling.preempted_by_rank.count};
    EACH (cause, &result->causes)
        grouping.ranks = max_u64(grouping.ranks, cause->by_rank.count);
    grouping.unexplained = pool_allocate(pool, grouping.ranks, sizeof(double));
    EACH (cause, &result->causes)
        if (!site_is_unplaced(cause) && !site_is_on_stream(cause) && cause->seconds > 0)
            divide_cause(&grouping, cause);
    add_shared_preemption(&grouping);
    TABLE_EACH (group, groups)
        keep_lasting_gain(result, group);
    join_reasons(pool, groups);
    add_device_groups(result, pool, groups);
    add_flaw_groups(result, groups);
    string_table_free(&grouping.keys);
}
