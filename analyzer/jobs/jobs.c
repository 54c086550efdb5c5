#include "analyzer/jobs/jobs.h"

#include "analyzer/jobs/late_hosts.h"
#include "analyzer/model/queries.h"
#include "analyzer/support/allocate.h"
#include "common/string_table.h"

JOBS_RECORDS(DEFINE_RECORD)

enum { JOBS_FORMAT = 1 };

/* Equal texts get the same number, counting from 0. */
static size_t number_of(struct string_table *table, const char *text)
{
    const uint32_t number = string_table_add(table, text);
    require_memory(number != ID_NONE);
    return number;
}

static void mark_copies(struct pool *pool, struct saved_summary_list *summaries)
{
    struct string_table fingerprints = {0};
    struct saved_texts originals = {0};
    for (size_t i = 0; i < summaries->count; i++) {
        struct saved_summary *summary = &summaries->at[i];
        if (!summary->has_fingerprint)
            continue;
        const size_t number = number_of(&fingerprints, summary->fingerprint);
        if (number < originals.count)
            SET(&summary->job, copy_of, originals.at[number]);
        else
            APPEND(pool, &originals, summary->job.path);
    }
    string_table_free(&fingerprints);
}

/* Profiles stay out of `core_hours`, so that the loss is a share of the time in which it could be seen. */
static void add_job(struct saved_job_total *total, const struct saved_job *job)
{
    total->jobs++;
    if (!job->loss.has_lost_core_hours) {
        total->profiles++;
        total->profile_core_hours += job->loss.core_hours;
        return;
    }
    ADD(&total->loss, core_hours, job->loss.core_hours);
    ADD(&total->loss, lost_core_hours, job->loss.lost_core_hours);
    SET(&total->loss, estimated, total->loss.estimated || job->loss.estimated);
    /* Runs of one program may all err to the same side, so these add up in full. */
    if (job->loss.has_uncertainty)
        ADD(&total->loss, uncertainty, job->loss.uncertainty);
}

/* Of the top findings of an executable's jobs, the one that costs most over all of them. Lines move between
 * builds, so a line tells findings apart only where they name no function. */
static void choose_finding(struct pool *pool, struct saved_executable *executable,
                           const struct saved_job_list *jobs)
{
    struct string_table keys = {0};
    struct saved_top_finding_list findings = {0};
    EACH (job, jobs) {
        const struct saved_top_finding *finding = &job->finding;
        if (!job_counts(job) || !job->has_finding || !text_is(job->executable, executable->name))
            continue;
        char *key =
            format_text("%s %s", finding->id, *finding->function ? finding->function : finding->source);
        const size_t number = number_of(&keys, key);
        free(key);
        if (number < findings.count) {
            findings.at[number].core_hours += finding->core_hours;
        } else {
            APPEND(pool, &findings, *finding);
            SET(TABLE_LAST(&findings), path, job->path);
        }
        ADD(&findings.at[number], jobs, 1);
    }
    SORT_FALLING(finding, &findings, finding->core_hours);
    if (findings.count)
        SET(executable, finding, findings.at[0]);
    string_table_free(&keys);
}

/* An unknown loss sorts below none. */
static double loss_order(const struct saved_loss *loss)
{
    return loss->has_lost_core_hours ? loss->lost_core_hours : -1;
}

static struct saved_executable_list group_by_executable(struct pool *pool, const struct saved_job_list *jobs)
{
    struct string_table names = {0};
    struct saved_executable_list executables = {0};
    EACH (job, jobs) {
        if (!job_counts(job))
            continue;
        const size_t number = number_of(&names, job->executable);
        if (number >= executables.count)
            APPEND(pool, &executables, (struct saved_executable){.name = job->executable});
        add_job(&executables.at[number].total, job);
    }
    string_table_free(&names);
    for (size_t i = 0; i < executables.count; i++)
        choose_finding(pool, &executables.at[i], jobs);
    SORT_FALLING(executable, &executables, loss_order(&executable->total.loss));
    return executables;
}

struct saved_jobs jobs_of(struct pool *pool, struct saved_summary_list *summaries)
{
    mark_copies(pool, summaries);
    /* Ties keep their order, so the first sort ranks the profiles. */
    SORT_FALLING(summary, summaries, summary->job.mpi_core_hours);
    SORT_FALLING(summary, summaries, loss_order(&summary->job.loss));
    struct saved_jobs jobs = {.format = JOBS_FORMAT};
    RESERVE(pool, &jobs.jobs, summaries->count);
    EACH (summary, summaries) {
        APPEND(pool, &jobs.jobs, summary->job);
        if (job_counts(&summary->job))
            add_job(&jobs.total, &summary->job);
    }
    jobs.executables = group_by_executable(pool, &jobs.jobs);
    jobs.late_hosts = find_late_hosts(pool, summaries);
    record_finish(&shape_jobs, &jobs);
    return jobs;
}
