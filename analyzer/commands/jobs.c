#include "analyzer/commands/commands.h"
#include "analyzer/commands/views.h"
#include "analyzer/jobs/view.h"
#include "analyzer/jobs/workers.h"
#include "analyzer/support/output.h"
#include "common/diagnostics.h"

static bool write_jobs(const struct arguments *arguments, const struct saved_jobs *jobs, size_t top)
{
    if (!argument_is(arguments, "format", "csv"))
        return write_view(arguments, &shape_jobs, jobs, jobs_write, top);
    struct output output;
    if (!output_open(&output, argument_text(arguments, "output")))
        return false;
    jobs_write_csv(output.stream, jobs);
    return output_close(&output);
}

static bool rank_recordings(const struct arguments *arguments, struct pool *pool,
                            const recording_table *recordings, const struct worker_options *options,
                            size_t top)
{
    if (!recordings->count) {
        say("there is no archive, journal or report.json below %s",
            arguments->operand_count == 1 ? arguments->operands[0] : "these folders");
        return false;
    }
    json_t *trees = json_array();
    struct saved_summary_list summaries = summarize_all(pool, trees, recordings, options);
    const struct saved_jobs jobs = jobs_of(pool, &summaries);
    const bool written = write_jobs(arguments, &jobs, top);
    json_decref(trees);
    return written;
}

static int run_jobs(const struct arguments *arguments)
{
    const char *temporary = getenv("TMPDIR");
    size_t top = argument_is(arguments, "format", "html") ? SIZE_MAX : 10;
    struct worker_options options = {
        .parallel = 1, .timeout = 3600, .analysis.scratch = temporary && *temporary ? temporary : "/var/tmp"};
    if (!argument_count(arguments, "top", &top) ||
        !argument_count(arguments, "parallel", &options.parallel) ||
        !argument_count(arguments, "timeout", &options.timeout) ||
        !argument_size(arguments, "memory", &options.analysis.memory))
        return STATUS_USAGE;
    struct pool pool = {0};
    recording_table recordings = {0};
    const bool written = find_recordings(&pool, arguments->operands, &recordings) &&
                         rank_recordings(arguments, &pool, &recordings, &options, top);
    TABLE_FREE(&recordings);
    pool_free(&pool);
    return written ? STATUS_OK : STATUS_FAILED;
}

const struct command jobs_command = {
    .name = "jobs",
    .summary = "rank many recordings by the core-hours that they lost",
    .operands = "FOLDER...",
    .description =
        "Find the archives, journals and saved reports below the folders, and rank them by the core-hours "
        "spent "
        "waiting. Jobs are grouped by executable, each with its top finding, and hosts that are late across "
        "jobs are named. A recording that is damaged or cannot be read is listed as such, and stops "
        "nothing.\n"
        "A recording without a current report is analyzed, and the report is saved beside it if the folder "
        "can "
        "be written, so that the next time is fast. Run it without a launcher.",
    .examples =
        "tarry jobs /scratch/tarry\ntarry jobs /scratch/tarry --parallel 8 --memory 4G -f html -o jobs.html",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options =
        {
            {"format", 'f', "text|json|csv|html", "what to write (text)"},
            {"output", 'o', "FILE", "write to FILE instead of standard output"},
            {"top", 0, "N", "show N entries of each ranking (10 as text, all as HTML)"},
            {"parallel", 'j', "N", "analyze N recordings at a time (1)"},
            {"memory", 0, "SIZE", "hold each analysis under SIZE, such as 2G, with scratch files in $TMPDIR"},
            {"timeout", 0, "SECONDS", "give up on a recording after this long (3600)"},
        },
    .run = run_jobs,
};
