/* Waiting and its causes, summed per host and per executable. */
#include "analyzer/report/sections.h"

#include <stdlib.h>
#include <string.h>

static void put_host_verdict(const struct view *view, const struct rank_group *host,
                             enum host_verdict verdict)
{
    const double share = share_of(host->caused, view->result->seconds.waiting);
    if (verdict == HOST_HAS_LATE_RANK)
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
    const struct rank_groups hosts = collect_groups(view->result, &view->result->hosts);
    const enum host_verdict verdict = judge_hosts(view->result, &hosts);
    if (verdict != HOSTS_ALIKE)
        put_host_verdict(view, hosts.at, verdict);
    free(hosts.at);
}

static void put_groups(const struct view *view, const struct rank_groups *groups, size_t limit,
                       const char *noun)
{
    document_heading(view->document, "By %s", noun);
    document_table(view->document, phrase("waited\tof its time\tcaused\tof all waiting\t%s", noun).text);
    for (size_t i = 0; i < groups->count && i < limit; i++) {
        const struct rank_group *group = &groups->at[i];
        document_row(view->document, "%s\t%s\t%s\t%s\t%s: %s", phrase_seconds(group->waited).text,
                     phrase_percent(share_of(group->waited, group->recorded)).text,
                     phrase_seconds(group->caused).text,
                     phrase_percent(share_of(group->caused, view->result->seconds.waiting)).text,
                     *group->name ? basename(group->name) : "(unknown)", phrase_ranges(&group->ranks).text);
    }
    if (groups->count > limit)
        document_line(view->document, TONE_FAINT, "And %s.",
                      phrase_count((double)(groups->count - limit), phrase("more %s", noun).text).text);
}

void section_hosts(const struct view *view)
{
    const struct rank_groups hosts = collect_groups(view->result, &view->result->hosts);
    if (hosts.count)
        put_groups(view, &hosts, view->top, "host");
    free(hosts.at);
}

void section_executables(const struct view *view)
{
    const struct rank_groups programs = collect_groups(view->result, &view->result->executables);
    if (programs.count > (view->brief ? 1 : 0))
        put_groups(view, &programs, 2 * view->top, "executable");
    free(programs.at);
}
