#include "analyzer/findings/findings.h"
#include "analyzer/support/allocate.h"

#include <stdlib.h>
#include <string.h>

/* One host explains the waiting when it caused this share of it, at this many times the others' rate per
 * rank. */
#define VERDICT_SHARE 0.6
#define VERDICT_RATIO 3.0

static void add_by_rank(double *sums, size_t ranks, const json_t *entry)
{
    EACH_ITEM (value, field(entry, "by_rank"))
        if (value_index < ranks)
            sums[value_index] += json_number_value(value);
}

static int compare_groups(const void *left, const void *right)
{
    const struct rank_group *a = left;
    const struct rank_group *b = right;
    return a->caused > b->caused ? -1 : a->caused < b->caused ? 1 : strcmp(a->name, b->name);
}

struct rank_groups collect_groups(const json_t *result, const char *key)
{
    const json_t *names = field(field(result, key), "names");
    const json_t *members = field(field(result, key), "by_rank");
    struct rank_groups groups = {.count = json_array_size(names), .ranks = json_array_size(members)};
    groups.at = allocate(groups.count, sizeof *groups.at);
    double *waited = allocate(groups.ranks, sizeof *waited);
    double *caused = allocate(groups.ranks, sizeof *caused);
    EACH_ITEM (entry, field(result, "patterns"))
        if (pattern_is_waiting(entry))
            add_by_rank(waited, groups.ranks, entry);
    EACH_ITEM (cause, field(result, "causes"))
        if (!site_is_unplaced(cause))
            add_by_rank(caused, groups.ranks, cause);

    for (size_t i = 0; i < groups.count; i++)
        groups.at[i].name = value_text(json_array_get(names, i));
    for (size_t rank = 0; rank < groups.ranks; rank++) {
        const size_t index = count_of(json_array_get(members, rank));
        if (index >= groups.count)
            continue;
        struct rank_group *group = &groups.at[index];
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

/* Whether one rank is the suspect, and not its host: it caused 90% of the cost of two ranks, or just over
 * half of that of many. */
static bool has_lone_rank(const struct rank_group *host)
{
    return host->ranks.count > 1 &&
           host->worst_caused > (0.5 + 0.8 / (double)host->ranks.count) * host->caused;
}

enum host_verdict judge_hosts(const json_t *result, const struct rank_groups *hosts)
{
    if (hosts->count < 2)
        return HOSTS_ALIKE;
    const struct rank_group *host = &hosts->at[0];
    const double share = share_of(host->caused, result_seconds(result, "waiting"));
    const double own_rate = share_of(host->caused, (double)host->ranks.count);
    const double other_rate =
        share_of(hosts->caused - host->caused, (double)(hosts->ranks - host->ranks.count));
    if (host->ranks.count == hosts->ranks || share < VERDICT_SHARE || own_rate < VERDICT_RATIO * other_rate)
        return HOSTS_ALIKE;
    return has_lone_rank(host) ? HOST_HAS_LATE_RANK : HOST_IS_SLOW;
}
