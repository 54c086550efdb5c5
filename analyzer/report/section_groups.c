/* Waiting and its causes, summed per host and per executable. */
#include "analyzer/report/sections.h"

#include "analyzer/support/allocate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One host explains the waiting when it caused this share of it, at this many times the others' rate per
 * rank. */
#define VERDICT_SHARE 0.6
#define VERDICT_RATIO 3.0

struct group {
    const char *name;
    struct rank_ranges ranks;
    double waited, caused, recorded;
    size_t worst_rank;
    double worst_caused;
};

struct groups {
    struct group *at; /* sorted by `caused`, largest first */
    size_t count, ranks;
    double caused;
};

static void add_by_rank(double *sums, size_t ranks, const json_t *entry)
{
    EACH_ITEM (value, field(entry, "by_rank"))
        if (value_index < ranks)
            sums[value_index] += json_number_value(value);
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left;
    const struct group *b = right;
    return a->caused > b->caused ? -1 : a->caused < b->caused ? 1 : strcmp(a->name, b->name);
}

/* `key` is "hosts" or "executables". The caller frees `at`. */
static struct groups collect_groups(const json_t *result, const char *key)
{
    const json_t *names = field(field(result, key), "names");
    const json_t *members = field(field(result, key), "by_rank");
    struct groups groups = {.count = json_array_size(names), .ranks = json_array_size(members)};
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
        struct group *group = &groups.at[index];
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
static bool has_lone_rank(const struct group *host)
{
    return host->ranks.count > 1 &&
           host->worst_caused > (0.5 + 0.8 / (double)host->ranks.count) * host->caused;
}

static void put_host_verdict(const struct view *view, const struct groups *hosts)
{
    const struct group *host = &hosts->at[0];
    const double share = share_of(host->caused, result_seconds(view->result, "waiting"));
    const double own_rate = share_of(host->caused, (double)host->ranks.count);
    const double other_rate =
        share_of(hosts->caused - host->caused, (double)(hosts->ranks - host->ranks.count));
    if (host->ranks.count == hosts->ranks || share < VERDICT_SHARE || own_rate < VERDICT_RATIO * other_rate)
        return;
    if (has_lone_rank(host))
        document_line(view->document, TONE_PLAIN,
                      "Host %s caused %s of the waiting, mostly through rank %zu alone: suspect that rank's "
                      "work or its core before the host.",
                      host->name, phrase_percent(share).text, host->worst_rank);
    else
        document_line(
            view->document, TONE_ALERT,
            "One host explains the waiting: %s, with %s, caused %s of it. Unless more work was placed "
            "there, the host is slow: run once without it.",
            host->name, phrase_ranges(&host->ranks).text, phrase_percent(share).text);
}

void host_verdict(const struct view *view)
{
    const struct groups hosts = collect_groups(view->result, "hosts");
    if (hosts.count > 1)
        put_host_verdict(view, &hosts);
    free(hosts.at);
}

static void put_groups(const struct view *view, const struct groups *groups, size_t limit, const char *noun)
{
    document_heading(view->document, "By %s", noun);
    document_table(view->document, phrase("waited\tof its time\tcaused\tof all waiting\t%s", noun).text);
    for (size_t i = 0; i < groups->count && i < limit; i++) {
        const struct group *group = &groups->at[i];
        document_row(view->document, "%s\t%s\t%s\t%s\t%s: %s", phrase_seconds(group->waited).text,
                     phrase_percent(share_of(group->waited, group->recorded)).text,
                     phrase_seconds(group->caused).text,
                     phrase_percent(share_of(group->caused, result_seconds(view->result, "waiting"))).text,
                     *group->name ? basename(group->name) : "(unknown)", phrase_ranges(&group->ranks).text);
    }
    if (groups->count > limit)
        document_line(view->document, TONE_FAINT, "And %s.",
                      phrase_count((double)(groups->count - limit), phrase("more %s", noun).text).text);
}

void section_hosts(const struct view *view)
{
    const struct groups hosts = collect_groups(view->result, "hosts");
    if (hosts.count)
        put_groups(view, &hosts, view->top, "host");
    free(hosts.at);
}

void section_executables(const struct view *view)
{
    const struct groups programs = collect_groups(view->result, "executables");
    if (programs.count > (view->brief ? 1 : 0))
        put_groups(view, &programs, 2 * view->top, "executable");
    free(programs.at);
}
