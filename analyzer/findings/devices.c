/* Groups the costs that arise on devices, and what their work and idle time show besides. */
#include "analyzer/findings/cost_groups.h"

#include <math.h>

#define TINY_KERNEL 1e-4     /* seconds */
#define COSTLY_LAUNCH 0.5    /* of the kernel's own time */
#define NOTABLE_STARVING 0.1 /* of the time of the ranks with devices */
#define ROUNDING 1e-6        /* of a cause */

enum { MANY_LAUNCHES = 100 };

static bool is_same_work(const struct saved_site *one, const struct saved_site *other)
{
    return text_is(one->kind, other->kind) && text_is(site_function(one, 0), site_function(other, 0)) &&
           text_is(phrase_launch_place(one).text, phrase_launch_place(other).text);
}

static bool is_tiny(const struct saved_device_work *work)
{
    return text_is(work->site.kind, "kernel") && work->site.seconds < TINY_KERNEL * work->site.calls &&
           work->launch_seconds > COSTLY_LAUNCH * work->site.seconds;
}

struct work_sums sum_device_work(const struct saved_result *result, const struct saved_site *site)
{
    struct work_sums sums = {0};
    EACH (work, &result->devices.work) {
        if (site ? !is_same_work(&work->site, site) : !is_tiny(work))
            continue;
        sums.seconds += work->site.seconds;
        sums.calls += work->site.calls;
        sums.bytes += work->site.bytes;
        sums.most += work->site.max_seconds;
        sums.launching += work->launch_seconds;
        sums.blocking += work->blocking_seconds;
        sums.sites++;
    }
    return sums;
}

static struct cost_group *group_of_work(struct pool *pool, group_table *groups,
                                        const struct saved_site *cause, enum device_issue issue)
{
    TABLE_EACH (group, groups)
        if (group->issue == issue && is_same_work(group->cause, cause))
            return group;
    const size_t ranks = cause->by_rank.count;
    TABLE_PUSH(groups,
               (struct cost_group){.reason = "device",
                                   .function = "",
                                   .cause = cause,
                                   .issue = issue,
                                   .by_rank = {pool_allocate(pool, ranks, sizeof(double)), ranks, ranks}});
    return TABLE_LAST(groups);
}

static double cost_on_rank(const struct saved_site *cause, size_t rank, enum device_issue issue)
{
    const double of_host = number_at(&cause->host_by_rank, rank);
    return issue == AWAITED_WORK ? of_host : fmax(number_at(&cause->by_rank, rank) - of_host, 0);
}

/* A host that waits for a kernel of any length may be using its device well, so that promises no gain. */
static void add_cause(const struct saved_result *result, struct pool *pool, group_table *groups,
                      const struct saved_site *cause, enum device_issue issue)
{
    double seconds = 0;
    for (size_t rank = 0; rank < cause->by_rank.count; rank++)
        seconds += cost_on_rank(cause, rank, issue);
    if (seconds <= ROUNDING * cause->seconds)
        return;
    struct cost_group *group = group_of_work(pool, groups, cause, issue);
    for (size_t rank = 0; rank < group->by_rank.count; rank++)
        group->by_rank.at[rank] += cost_on_rank(cause, rank, issue);
    APPEND(pool, &group->causes, (double)(cause - result->causes.at));
    APPEND(pool, &group->shares, 1);
    group->seconds += seconds;
    group->of_cause = fmax(group->of_cause, seconds);
    group->cause_count++;
    if (issue == UNEVEN_WORK)
        group->passed_on += fmin(cause->seconds - cause->direct_seconds, seconds);
    if (issue == UNEVEN_WORK || text_is(cause->kind, "copy"))
        group->gain += seconds / reported_ranks(result);
}

/* Where hosts mostly wait for the excess that also holds up other ranks, one finding is enough. */
static void drop_repeats(group_table *groups)
{
    TABLE_EACH (uneven, groups)
        for (struct cost_group *group = groups->at;
             uneven->issue == UNEVEN_WORK && group <= TABLE_LAST(groups); group++)
            if (group->issue == AWAITED_WORK && group->seconds < 2 * uneven->seconds &&
                is_same_work(group->cause, uneven->cause))
                group->seconds = group->gain = 0;
}

/* It stands for the waiting for those kernels, and for their starts, too. */
static void add_tiny_kernels(const struct saved_result *result, group_table *groups)
{
    const struct work_sums sums = sum_device_work(result, NULL);
    const struct saved_device_work *costliest = NULL;
    EACH (work, &result->devices.work)
        if (is_tiny(work) && (!costliest || work->launch_seconds > costliest->launch_seconds))
            costliest = work;
    if (!costliest || sums.calls < MANY_LAUNCHES)
        return;
    struct cost_group tiny = {.reason = "device",
                              .function = "",
                              .issue = TINY_KERNELS,
                              .site = &costliest->site,
                              .gain = sums.launching / fmax(result->devices.ranks, 1)};
    TABLE_EACH (group, groups)
        EACH (work, &result->devices.work)
            if (group->issue == AWAITED_WORK && is_tiny(work) && !text_is(group->cause->kind, "copy") &&
                text_is(phrase_launch_place(group->cause).text, phrase_launch_place(&work->site).text) &&
                (text_is(group->cause->kind, "stream_idle") || is_same_work(group->cause, &work->site))) {
                tiny.gain +=
                    text_is(group->cause->kind, "stream_idle") ? group->seconds / result->devices.ranks : 0;
                tiny.seconds += group->seconds;
                group->seconds = 0;
            }
    TABLE_PUSH(groups, tiny);
}

/* The host's work can hide only in the time that it now waits for the device. */
static void add_starving(const struct saved_result *result, group_table *groups, bool by_mpi)
{
    const struct saved_site *largest = NULL;
    double seconds = 0;
    EACH (site, &result->devices.starved)
        if (by_mpi ? text_is(site->kind, "mpi") : is_computation(site)) {
            largest = largest ? largest : site;
            seconds += site->seconds;
        }
    const double ranks = result->devices.ranks;
    if (largest && seconds > NOTABLE_STARVING * ranks * recorded_wall(result))
        TABLE_PUSH(groups, (struct cost_group){.reason = "device",
                                               .function = "",
                                               .issue = STARVED_DEVICE,
                                               .site = largest,
                                               .by_rank = largest->by_rank,
                                               .seconds = seconds,
                                               .gain = fmin(seconds, device_waiting(result)) / ranks});
}

void add_device_groups(const struct saved_result *result, struct pool *pool, group_table *groups)
{
    EACH (cause, &result->causes)
        if (site_is_on_stream(cause)) {
            add_cause(result, pool, groups, cause, UNEVEN_WORK);
            add_cause(result, pool, groups, cause, AWAITED_WORK);
        }
    drop_repeats(groups);
    add_tiny_kernels(result, groups);
    add_starving(result, groups, false);
    add_starving(result, groups, true);
}
