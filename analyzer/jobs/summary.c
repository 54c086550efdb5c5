#include "analyzer/jobs/summary.h"

#include "analyzer/findings/findings.h"
#include "analyzer/jobs/late_hosts.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/support/allocate.h"

#include <math.h>

#define SECONDS_PER_HOUR 3600.0
#define NOTABLY_STUCK 0.1 /* of the job; a healthy one that is killed is in some call too */

/* Of the warnings of an incomplete result, the first that matches here gives its status. */
static const struct {
    const char *warning, *status;
} statuses[] = {
    {"damaged_global_definitions", JOB_DAMAGED},
    {"damaged_definitions", JOB_DAMAGED},
    {"damaged_events", JOB_DAMAGED},
    {"journal_damaged", JOB_DAMAGED},
    {"bad_references", JOB_DAMAGED},
    {"unfinished", JOB_UNFINISHED},
    {"", JOB_INCOMPLETE},
};

static void set_status(struct saved_job *job, const struct saved_result *result)
{
    job->status = is_incomplete(result) ? JOB_INCOMPLETE : JOB_COMPLETE;
    for (size_t i = 0; is_incomplete(result) && i < sizeof statuses / sizeof *statuses; i++)
        EACH (warning, &result->warnings)
            if (!*statuses[i].warning || text_is(warning->id, statuses[i].warning)) {
                job->status = statuses[i].status;
                SET(job, problem, warning->text);
                return;
            }
}

/* Threads that are not recorded, as on GCC's OpenMP runtime, are known only as a rank's mean number of busy
 * ones. They are taken to stand still while their rank waits. */
static double unrecorded_threads(const struct saved_result *result, size_t rank)
{
    return result->seconds.thread_total > 0 ? 0
                                            : fmax(number_at(&result->sampling.busy_threads, rank) - 1, 0);
}

static double core_seconds_of(const struct saved_result *result)
{
    double seconds = fmax(result->seconds.total, result->seconds.thread_total);
    for (size_t rank = 0; rank < result->sampling.busy_threads.count; rank++)
        seconds += unrecorded_threads(result, rank) * recorded_wall_of(result, rank);
    return seconds;
}

/* The core-hours that a second of the result's waiting stands for, in the mean. */
static double cost_of_waiting(const struct saved_result *result)
{
    double beside = 0;
    EACH (pattern, &result->patterns)
        if (pattern_is_waiting(pattern))
            EACH (seconds, &pattern->by_rank)
                beside += unrecorded_threads(result, seconds_index) * *seconds;
    return (1 + share_of(beside, result->seconds.waiting)) / SECONDS_PER_HOUR;
}

/* The time in calls that still waited for another rank at the end, which `seconds.waiting` leaves out. */
static double stuck_seconds(const struct saved_result *result)
{
    double seconds = 0;
    EACH (position, &result->stuck)
        if (position->has_call && position->waits_for.count)
            seconds += position->for_seconds;
    return seconds;
}

static struct saved_top_finding hang_finding(struct pool *pool, const struct saved_result *result,
                                             double seconds)
{
    const bool has_cycle = result->hang.cycles.count;
    const struct phrase text = phrase("%s: %s in calls that had not returned when the recording ended.",
                                      has_cycle ? "Ranks wait for each other in a cycle" : "Ranks are stuck",
                                      phrase_seconds(seconds).text);
    struct saved_top_finding finding = {.id = has_cycle ? "deadlock" : "stuck",
                                        .text = pool_text(pool, text.text),
                                        .core_hours = seconds / SECONDS_PER_HOUR};
    SET(&finding, advice, "The job's own report shows where each rank was, and for whom it waited.");
    return finding;
}

static void set_finding(struct pool *pool, struct saved_job *job, const struct saved_result *result,
                        double stuck)
{
    if (stuck > result->seconds.waiting && stuck / SECONDS_PER_HOUR > NOTABLY_STUCK * job->loss.core_hours) {
        SET(job, finding, hang_finding(pool, result, stuck));
        return;
    }
    const struct saved_finding_list findings =
        result->has_findings ? result->findings : find_what_to_fix(result, &(remedy_table){0}, pool);
    if (!findings.count)
        return;
    const struct saved_finding *first = findings.at;
    struct saved_top_finding *finding = PUT(job, finding);
    finding->id = first->id;
    finding->text = first->text;
    finding->core_hours = first->seconds * cost_of_waiting(result);
    COPY(finding, first, advice);
    COPY(finding, first, function);
    COPY(finding, first, source);
}

/* No two runs agree in all of these, to the nanosecond. */
static const char *fingerprint_of(struct pool *pool, const struct saved_job *job,
                                  const struct saved_result *result)
{
    const struct saved_times *seconds = &result->seconds;
    return pool_text(pool, phrase("%zu %.0f %.0f %.0f %.0f %s %s %s %s", result->ranks, result->events,
                                  seconds->wall * 1e9, seconds->mpi * 1e9, seconds->waiting * 1e9,
                                  result->run.job, rank_label(&result->hosts, 0),
                                  rank_label(&result->hosts, result->ranks - 1), job->executable)
                               .text);
}

void summarize(struct pool *pool, struct saved_summary *summary, const struct saved_result *result)
{
    struct saved_job *job = &summary->job;
    const struct saved_times *seconds = &result->seconds;
    const double core_seconds = core_seconds_of(result);
    const struct phrase programs = phrase_programs(result);
    if (!job->status)
        set_status(job, result);
    COPY(job, &result->run, job);
    COPY(job, &result->run, coverage);
    SET(job, executable, *programs.text ? pool_text(pool, programs.text) : "(unknown)");
    SET(job, mode, *result->run.mode ? result->run.mode : "trace");
    SET(job, ranks, result->ranks);
    SET(job, wall, seconds->wall);
    if (!(core_seconds > 0)) {
        if (text_is(job->status, JOB_COMPLETE))
            job->status = JOB_INCOMPLETE;
        if (!job->has_problem)
            SET(job, problem, "nothing was recorded");
        return;
    }
    SET(job, cores, fmax(round(share_of(core_seconds, recorded_wall(result))), (double)result->ranks));
    SET(job, mpi_core_hours, seconds->mpi / SECONDS_PER_HOUR);
    SET(&job->loss, core_hours, core_seconds / SECONDS_PER_HOUR);
    SET(summary, fingerprint, fingerprint_of(pool, job, result));
    if (result_is_profile(result))
        return;
    const double stuck = stuck_seconds(result), cost = cost_of_waiting(result);
    SET(&job->loss, lost_core_hours,
        fmin(seconds->waiting * cost + stuck / SECONDS_PER_HOUR, job->loss.core_hours));
    SET(&job->loss, estimated, text_is(job->mode, "survey"));
    if (result->survey.has_uncertainty)
        SET(&job->loss, uncertainty, result->survey.uncertainty * cost);
    set_finding(pool, job, result, stuck);
    note_host_delays(pool, summary, result, cost);
}
