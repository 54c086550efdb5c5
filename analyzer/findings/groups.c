#include "analyzer/findings/findings.h"
#include "analyzer/support/allocate.h"

#include <stdlib.h>
#include <string.h>

/* One host explains the waiting when it caused this share of it, at this many times the others' rate per
 * rank. */
#define VERDICT_SHARE 0.6
#define VERDICT_RATIO 3.0

static void add_by_rank(double *sums, size_t ranks, const struct saved_numbers *by_rank)
{
    EACH (value, by_rank)
        if (value_index < ranks)
            sums[value_index] += *value;
}

static int compare_groups(const void *left, const void *right)
{
    const struct rank_group *a = left;
    const struct rank_group *b = right;
    return a->caused > b->caused ? -1 : a->caused < b->caused ? 1 : strcmp(a->name, b->name);
}

struct rank_groups collect_groups(const struct saved_result *result, const struct saved_labels *labels)
{
    const struct saved_texts *names = &labels->names;
    const struct saved_numbers *members = &labels->by_rank;
    struct rank_groups groups = {.count = names->count, .ranks = members->count};
    groups.at = allocate(groups.count, sizeof *groups.at);
    double *waited = allocate(groups.ranks, sizeof *waited);
    double *caused = allocate(groups.ranks, sizeof *caused);
    EACH (entry, &result->patterns)
        if (pattern_is_waiting(entry))
            add_by_rank(waited, groups.ranks, &entry->by_rank);
    EACH (cause, &result->causes)
        if (!site_is_unplaced(cause))
            add_by_rank(caused, groups.ranks, &cause->by_rank);

    for (size_t i = 0; i < groups.count; i++)
        groups.at[i].name = names->at[i];
    for (size_t rank = 0; rank < groups.ranks; rank++) {
        if (members->at[rank] >= (double)groups.count)
            continue;
        struct rank_group *group = &groups.at[(size_t)members->at[rank]];
        rank_ranges_add(&group->ranks, rank);
        group->recorded += recorded_wall_of(result, rank);
        group->waited += waited[rank];
        group->caused += caused[rank];
        groups.caused += caused[rank];
        if (caused[rank] > group->worst_caused) {
            group->worst_caused = caused[rank];
            group->worst_rank = rank;
        }
    }
    free(waited);
    free(caused);
    qsort(groups.at, groups.count, sizeof *groups.at, compare_groups);
    return groups;
}

bool has_lone_rank(const struct rank_group *host)
{
    return host->ranks.count > 1 &&
           host->worst_caused > (0.5 + 0.8 / (double)host->ranks.count) * host->caused;
}

enum host_verdict judge_hosts(const struct saved_result *result, const struct rank_groups *hosts)
{
    if (hosts->count < 2)
        return HOSTS_ALIKE;
    const struct rank_group *host = &hosts->at[0];
    const double share = share_of(host->caused, result->seconds.waiting);
    const double own_rate = share_of(host->caused, (double)host->ranks.count);
    const double other_rate =
        share_of(hosts->caused - host->caused, (double)(hosts->ranks - host->ranks.count));
    if (host->ranks.count == hosts->ranks || share < VERDICT_SHARE || own_rate < VERDICT_RATIO * other_rate)
        return HOSTS_ALIKE;
    return has_lone_rank(host) ? HOST_HAS_LATE_RANK : HOST_IS_SLOW;
}
