#include "analyzer/jobs/view.h"
#include "analyzer/report/csv_cells.h"

/* The hosts against which this job is evidence. */
static struct phrase phrase_late_hosts(const struct saved_jobs *jobs, const struct saved_job *job)
{
    struct phrase names = {""};
    EACH (host, &jobs->late_hosts)
        EACH (path, &host->paths)
            if (*path == job->path)
                phrase_append(&names, "%s%s", *names.text ? " " : "", host->name);
    return names;
}

void jobs_write_csv(FILE *out, const struct saved_jobs *jobs)
{
    fputs(
        "path,status,user,job,executable,mode,ranks,cores,wall,coverage,core_hours,lost_core_hours,estimated,"
        "uncertainty,mpi_core_hours,finding_id,finding,advice,late_hosts,copy_of,problem\n",
        out);
    EACH (job, &jobs->jobs) {
        put_csv(out, job->path);
        put_text(out, job->status);
        put_text(out, job->user);
        put_text(out, job->job);
        put_text(out, job->executable);
        put_text(out, job->mode);
        put_number(out, job->has_ranks, (double)job->ranks);
        PUT_FIELD(out, job, cores);
        PUT_FIELD(out, job, wall);
        PUT_FIELD(out, job, coverage);
        PUT_FIELD(out, &job->loss, core_hours);
        PUT_FIELD(out, &job->loss, lost_core_hours);
        PUT_FIELD(out, &job->loss, estimated);
        PUT_FIELD(out, &job->loss, uncertainty);
        PUT_FIELD(out, job, mpi_core_hours);
        put_text(out, job->finding.id);
        put_text(out, job->finding.text);
        put_text(out, job->finding.advice);
        put_text(out, phrase_late_hosts(jobs, job).text);
        put_text(out, job->copy_of);
        put_text(out, job->problem);
        fputc('\n', out);
    }
}
