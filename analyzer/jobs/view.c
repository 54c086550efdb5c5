#include "analyzer/jobs/view.h"

#include "analyzer/model/queries.h"

#include <math.h>

#define WHOLE_COVERAGE 0.99

enum { LISTED_JOBS = 3, MOST_DECIMALS = 6 };

/* Three digits, and no exponent, so that a column can be read down. */
static struct phrase phrase_hours(double hours)
{
    if (hours >= 99.95 || hours == 0)
        return phrase_number(hours);
    return phrase("%.*f", (int)fmin(2 - floor(log10(hours)), MOST_DECIMALS), hours);
}

static struct phrase phrase_estimate(double hours, bool estimated)
{
    return phrase("%s%s", estimated ? "~" : "", phrase_hours(hours).text);
}

/* "~12.0 +/- 1.10 of 40.0 core-hours (30%)" */
static struct phrase phrase_loss(const struct saved_loss *loss)
{
    return phrase("%s%s%s of %s core-hours (%s)",
                  phrase_estimate(loss->lost_core_hours, loss->estimated).text,
                  loss->has_uncertainty ? " +/- " : "",
                  loss->has_uncertainty ? phrase_hours(loss->uncertainty).text : "",
                  phrase_hours(loss->core_hours).text,
                  phrase_percent(share_of(loss->lost_core_hours, loss->core_hours)).text);
}

static struct phrase phrase_total(const struct saved_job_total *total)
{
    struct phrase text = {""};
    if (total->loss.has_lost_core_hours)
        text = phrase("%s lost %s", phrase_count(total->jobs - total->profiles, "job").text,
                      phrase_loss(&total->loss).text);
    if (total->profiles > 0)
        phrase_append(&text, "%s%s of %s core-hours, with no waiting known", *text.text ? "; " : "",
                      phrase_count(total->profiles, "profile").text,
                      phrase_hours(total->profile_core_hours).text);
    return *text.text ? text : phrase("none has figures");
}

/* What a reader must know to weigh a job's figures. */
static struct phrase phrase_remarks(const struct saved_job *job)
{
    struct phrase text = phrase_count(job->cores, "core");
    if (job->has_user)
        phrase_append(&text, ", user %s", job->user);
    if (*job->job)
        phrase_append(&text, ", job %s", job->job);
    if (!text_is(job->status, JOB_COMPLETE))
        phrase_append(&text, ", %s", job->status);
    if (job->loss.estimated)
        phrase_append(&text, ", estimated from %s of the run", phrase_percent(job->coverage).text);
    else if (job->has_coverage && job->coverage < WHOLE_COVERAGE)
        phrase_append(&text, ", only the recorded %s of the run", phrase_percent(job->coverage).text);
    return text;
}

static void put_opening(struct document *document, const struct saved_jobs *jobs)
{
    static const char *const statuses[] = {JOB_COMPLETE, JOB_RUNNING,    JOB_UNFINISHED, JOB_INCOMPLETE,
                                           JOB_DAMAGED,  JOB_UNREADABLE, JOB_FAILED};
    document_title(document, "%s: %s", phrase_count((double)jobs->jobs.count, "recording").text,
                   phrase_total(&jobs->total).text);
    struct phrase counts = {""};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++) {
        double count = 0;
        EACH (job, &jobs->jobs)
            count += text_is(job->status, statuses[i]);
        if (count > 0)
            phrase_append(&counts, "%s%s %s", *counts.text ? ", " : "", phrase_number(count).text,
                          statuses[i]);
    }
    double copies = 0;
    EACH (job, &jobs->jobs)
        copies += job->has_copy_of;
    if (copies > 0)
        phrase_append(&counts, ". Left out as copies of others: %s", phrase_number(copies).text);
    document_line(document, TONE_PLAIN, "%s.", counts.text);
    document_line(document, TONE_FAINT,
                  "Lost is the time in which a core waited for another rank or thread.%s",
                  jobs->total.loss.estimated ? " A ~ marks an estimate from surveys." : "");
}

static void put_rest(struct document *document, size_t count, size_t top)
{
    if (count > top)
        document_line(document, TONE_FAINT, "And %s more; --top N shows them.",
                      phrase_number((double)(count - top)).text);
}

static void put_executables(struct document *document, const struct saved_executable_list *executables,
                            size_t top)
{
    if (executables->count)
        document_heading(document, "By executable");
    for (size_t i = 0; i < executables->count && i < top; i++) {
        const struct saved_executable *executable = &executables->at[i];
        const struct saved_top_finding *finding = &executable->finding;
        document_item(document, i + 1, "%s: %s", executable->name, phrase_total(&executable->total).text);
        if (!executable->has_finding)
            continue;
        document_detail(document, "Finding", "%s", finding->text);
        document_detail(document, "Seen",
                        "In %s. It is the top finding of %s, and costs %s core-hours there.", finding->path,
                        phrase_count(finding->jobs, "job").text,
                        phrase_estimate(finding->core_hours, executable->total.loss.estimated).text);
        if (*finding->advice)
            document_detail(document, "Advice", "%s", finding->advice);
    }
    put_rest(document, executables->count, top);
}

static void put_hosts(struct document *document, const struct saved_late_host_list *hosts, size_t top)
{
    document_heading(document, "Hosts that are late across jobs");
    if (!hosts->count)
        document_line(document, TONE_PLAIN, "These jobs give no evidence against any host.");
    for (size_t i = 0; i < hosts->count && i < top; i++) {
        const struct saved_late_host *host = &hosts->at[i];
        document_item(document, i + 1, "%s caused %s core-hours of waiting", host->name,
                      phrase_estimate(host->caused_core_hours, host->estimated).text);
        document_detail(
            document, "Evidence",
            "Late in %s of its %s, of %s, and the ranks that it held do not explain that. By chance: "
            "%s.",
            phrase_number(host->late_jobs).text, phrase_count(host->jobs, "job").text,
            phrase_count((double)host->executables.count, "executable").text,
            phrase_percent(fmax(host->chance, 1e-6)).text);
        for (size_t job = 0; job < host->paths.count && job < LISTED_JOBS; job++)
            document_detail(document, "Seen", "%s", host->paths.at[job]);
    }
    put_rest(document, hosts->count, top);
}

static void put_jobs(struct document *document, const struct saved_job_list *jobs, size_t top)
{
    size_t count = 0;
    EACH (job, jobs) {
        if (!job_counts(job) || !job->loss.has_lost_core_hours || count++ >= top)
            continue;
        if (count == 1)
            document_heading(document, "Jobs, by core-hours lost");
        document_item(document, count, "%s lost %s", job->path, phrase_loss(&job->loss).text);
        document_detail(document, "Run", "%s, %s on %s", job->executable, phrase_seconds(job->wall).text,
                        phrase_remarks(job).text);
        if (job->has_finding)
            document_detail(document, "Finding", "%s", job->finding.text);
    }
    put_rest(document, count, top);
}

static void put_profiles(struct document *document, const struct saved_job_list *jobs, size_t top)
{
    size_t count = 0;
    EACH (job, jobs) {
        if (!job_counts(job) || job->loss.has_lost_core_hours || count++ >= top)
            continue;
        if (count == 1) {
            document_heading(document, "Profiles, which know no waiting, by core-hours in MPI");
            document_table(document, "in MPI\tout of\trecording");
        }
        document_row(document, "%s\t%s\t%s: %s on %s", phrase_hours(job->mpi_core_hours).text,
                     phrase_hours(job->loss.core_hours).text, job->path, job->executable,
                     phrase_remarks(job).text);
    }
    put_rest(document, count, top);
}

/* All of them, whatever --top says: each is a hole in the figures above. */
static void put_problems(struct document *document, const struct saved_job_list *jobs)
{
    size_t count = 0;
    EACH (job, jobs) {
        if (job->loss.has_core_hours && !text_is(job->status, JOB_DAMAGED))
            continue;
        if (!count++)
            document_heading(document, "Damaged, or without figures");
        document_item(document, 0, "%s (%s%s): %s", job->path, job->status,
                      job_counts(job) ? ", ranked by what could be read" : "", job->problem);
    }
}

void jobs_write(struct document *document, const void *record, size_t top)
{
    const struct saved_jobs *jobs = record;
    put_opening(document, jobs);
    put_executables(document, &jobs->executables, top);
    put_hosts(document, &jobs->late_hosts, top);
    put_jobs(document, &jobs->jobs, top);
    put_profiles(document, &jobs->jobs, top);
    put_problems(document, &jobs->jobs);
    document_end(document);
}
