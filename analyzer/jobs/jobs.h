/* Many recordings, ranked by the core-hours that they lost. docs/site.md has the method and the fields. */
#pragma once

#include "analyzer/model/result.h"

// clang-format off
#define SCHEMA_loss(FIELD, NEEDED, PART) \
    FIELD(number, core_hours) FIELD(number, lost_core_hours) FIELD(truth, estimated) \
    FIELD(number, uncertainty)
#define SCHEMA_top_finding(FIELD, NEEDED, PART) \
    NEEDED(text, id) NEEDED(text, text) FIELD(text, advice) FIELD(text, function) FIELD(text, source) \
    NEEDED(number, core_hours) FIELD(number, jobs) FIELD(text, path)
#define SCHEMA_job(FIELD, NEEDED, PART) \
    NEEDED(text, path) NEEDED(text, status) FIELD(text, problem) FIELD(text, user) FIELD(text, job) \
    FIELD(text, executable) FIELD(text, mode) FIELD(index, ranks) FIELD(number, cores) FIELD(number, wall) \
    FIELD(number, coverage) PART(loss, loss) FIELD(number, mpi_core_hours) FIELD(top_finding, finding) \
    FIELD(text, report) FIELD(text, copy_of)
#define SCHEMA_job_total(FIELD, NEEDED, PART) \
    NEEDED(number, jobs) PART(loss, loss) NEEDED(number, profiles) NEEDED(number, profile_core_hours)
#define SCHEMA_executable(FIELD, NEEDED, PART) \
    NEEDED(text, name) PART(job_total, total) FIELD(top_finding, finding)
#define SCHEMA_late_host(FIELD, NEEDED, PART) \
    NEEDED(text, name) NEEDED(number, jobs) NEEDED(number, late_jobs) NEEDED(number, chance) \
    NEEDED(number, caused_core_hours) NEEDED(truth, estimated) NEEDED(texts, executables) \
    NEEDED(texts, paths)
#define SCHEMA_jobs(FIELD, NEEDED, PART) \
    NEEDED(number, format) NEEDED(job_total, total) NEEDED(executable_list, executables) \
    NEEDED(late_host_list, late_hosts) NEEDED(job_list, jobs)

/* What a worker hands back of one recording. Only `job` is ever shown. */
#define SCHEMA_host_delay(FIELD, NEEDED, PART) \
    NEEDED(text, host) NEEDED(index, worst_rank) NEEDED(truth, is_lone_rank) NEEDED(number, core_hours)
#define SCHEMA_summary(FIELD, NEEDED, PART) \
    NEEDED(job, job) FIELD(text, fingerprint) FIELD(labels, hosts) FIELD(host_delay_list, delays)

#define JOBS_RECORDS(X) \
    X(loss) X(top_finding) X(job) X(job_total) X(executable) X(late_host) X(jobs) X(host_delay) X(summary)
JOBS_RECORDS(DECLARE_RECORD) // NOLINT(clang-analyzer-optin.performance.Padding)
// clang-format on

/* The values of a job's `status`. */
#define JOB_COMPLETE "complete"
#define JOB_RUNNING "running"
#define JOB_UNFINISHED "unfinished"
#define JOB_INCOMPLETE "incomplete"
#define JOB_DAMAGED "damaged"
#define JOB_UNREADABLE "unreadable"
#define JOB_FAILED "failed"

/* Whether a job is in the totals, and in the evidence against hosts. */
static inline bool job_counts(const struct saved_job *job)
{
    return job->loss.has_core_hours && !job->has_copy_of;
}

/* Sorts the summaries and marks their copies. The result points into them and the pool. */
struct saved_jobs jobs_of(struct pool *pool, struct saved_summary_list *summaries);
