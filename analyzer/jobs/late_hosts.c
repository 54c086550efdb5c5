#include "analyzer/jobs/late_hosts.h"

#include "analyzer/findings/findings.h"
#include "analyzer/support/allocate.h"
#include "common/string_table.h"

/* A host is late in a job when it caused these shares of the waiting and of the job's time, at this many
 * times the other hosts' rate per rank. */
#define SHARE_OF_WAITING 0.1
#define SHARE_OF_JOB 0.01
#define RATE_RATIO 3.0

/* How often any host may be named, were the late hosts of each job drawn by lot. */
#define FALSE_ALARMS 0.1

enum { FEWEST_LATE_JOBS = 3 };

typedef TABLE(const struct saved_summary *) summary_table;

void note_host_delays(struct pool *pool, struct saved_summary *summary, const struct saved_result *result,
                      double cost)
{
    /* Missing events move the blame to other ranks. */
    if (result->hosts.names.count < 2 || !result->causes.count || text_is(summary->job.status, JOB_DAMAGED))
        return;
    SET(summary, hosts, result->hosts);
    const struct rank_groups hosts = collect_groups(result, &result->hosts);
    EACH (host, &hosts) {
        const double rate = share_of(host->caused, (double)host->ranks.count);
        const double other_rate =
            share_of(hosts.caused - host->caused, (double)(hosts.ranks - host->ranks.count));
        const struct saved_host_delay delay = {.host = host->name,
                                               .worst_rank = host->worst_rank,
                                               .is_lone_rank = host->ranks.count == 1 || has_lone_rank(host),
                                               .core_hours = host->caused * cost};
        if (*host->name && host->caused >= SHARE_OF_WAITING * result->seconds.waiting &&
            delay.core_hours > SHARE_OF_JOB * summary->job.loss.core_hours && rate >= RATE_RATIO * other_rate)
            APPEND(pool, PUT(summary, delays), delay);
    }
    free(hosts.at);
}

static const struct saved_host_delay *delay_on(const struct saved_summary *summary, const char *host)
{
    EACH (delay, &summary->delays)
        if (text_is(delay->host, host))
            return delay;
    return NULL;
}

static bool is_evidence(const struct saved_summary *summary)
{
    return summary->has_hosts && job_counts(&summary->job);
}

enum suspect { SUSPECT_HOST, SUSPECT_PROGRAM, SUSPECT_EITHER };

/* Looks at the runs of the same program that had the late rank on another host. Only rank 0 keeps its role at
 * another size. */
static enum suspect compare_runs(const struct saved_summary_list *summaries, const struct saved_job *job,
                                 const struct saved_host_delay *delay)
{
    size_t runs = 0, late = 0;
    EACH (other, summaries) {
        if (!is_evidence(other) || (delay->worst_rank && other->job.ranks != job->ranks) ||
            !text_is(other->job.executable, job->executable))
            continue;
        const char *host = rank_label(&other->hosts, delay->worst_rank);
        if (text_is(host, delay->host))
            continue;
        runs++;
        late += delay_on(other, host) != NULL;
    }
    return !runs ? SUSPECT_EITHER : 2 * late >= runs ? SUSPECT_PROGRAM : SUSPECT_HOST;
}

/* False when the text was there already. */
static bool add_once(struct pool *pool, struct saved_texts *texts, const char *text)
{
    EACH (known, texts)
        if (text_is(*known, text))
            return false;
    APPEND(pool, texts, text);
    return true;
}

/* That at least `count` of independent events happen. */
static double chance_of_at_least(const struct saved_numbers *chances, size_t count)
{
    double *at_least = allocate(count + 1, sizeof *at_least);
    at_least[0] = 1;
    EACH (chance, chances)
        for (size_t i = count; i; i--)
            at_least[i] += *chance * (at_least[i - 1] - at_least[i]);
    const double result = at_least[count];
    free(at_least);
    return result;
}

static struct saved_late_host weigh_host(struct pool *pool, const struct saved_summary_list *summaries,
                                         const char *name, const summary_table *own)
{
    struct saved_late_host host = {.name = name, .jobs = (double)own->count};
    struct saved_texts uncompared = {0}, batch_jobs = {0};
    struct saved_numbers chances = {0};
    TABLE_EACH (entry, own) {
        const struct saved_summary *summary = *entry;
        const struct saved_job *job = &summary->job;
        const struct saved_host_delay *delay = delay_on(summary, name);
        const enum suspect suspect = delay ? compare_runs(summaries, job, delay) : SUSPECT_HOST;
        if (suspect == SUSPECT_PROGRAM)
            continue;
        /* Rank 0 has extra work in many programs; and a program that is always placed alike says no more in
         * its second run than in its first. */
        if (suspect == SUSPECT_EITHER &&
            ((!delay->worst_rank && delay->is_lone_rank) || !add_once(pool, &uncompared, job->executable)))
            continue;
        if (delay && *job->job && !add_once(pool, &batch_jobs, job->job))
            continue;
        APPEND(pool, &chances, (double)summary->delays.count / (double)summary->hosts.names.count);
        if (!delay)
            continue;
        host.late_jobs++;
        host.caused_core_hours += delay->core_hours;
        host.estimated |= job->loss.estimated;
        add_once(pool, &host.executables, job->executable);
        APPEND(pool, &host.paths, job->path);
    }
    host.chance = chance_of_at_least(&chances, host.paths.count);
    return host;
}

struct saved_late_host_list find_late_hosts(struct pool *pool, const struct saved_summary_list *summaries)
{
    struct string_table names = {0};
    TABLE(summary_table) jobs_by_host = {0};
    EACH (summary, summaries) {
        if (!is_evidence(summary))
            continue;
        EACH (name, &summary->hosts.names) {
            const uint32_t number = string_table_add(&names, *name);
            require_memory(number != ID_NONE);
            if (number >= jobs_by_host.count)
                TABLE_PUSH(&jobs_by_host, (summary_table){0});
            TABLE_PUSH(&jobs_by_host.at[number], summary);
        }
    }
    double candidates = 0;
    TABLE_EACH (own, &jobs_by_host)
        candidates += own->count >= FEWEST_LATE_JOBS;

    struct saved_late_host_list hosts = {0};
    TABLE_EACH (own, &jobs_by_host) {
        const char *name = string_table_text(&names, (uint32_t)(own - jobs_by_host.at));
        const struct saved_late_host host = weigh_host(pool, summaries, pool_text(pool, name), own);
        if (host.late_jobs >= FEWEST_LATE_JOBS && host.chance * candidates <= FALSE_ALARMS)
            APPEND(pool, &hosts, host);
        TABLE_FREE(own);
    }
    SORT_FALLING(host, &hosts, host->caused_core_hours);
    TABLE_FREE(&jobs_by_host);
    string_table_free(&names);
    return hosts;
}
