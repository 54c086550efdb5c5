#include "analyzer/commands/commands.h"
#include "analyzer/commands/trace_input.h"
#include "analyzer/model/files.h"
#include "analyzer/model/queries.h"
#include "analyzer/report/render.h"
#include "analyzer/source/anchor.h"
#include "analyzer/source/source.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/output.h"
#include "analyzer/support/parallel.h"
#include "common/diagnostics.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool read_options(const struct arguments *arguments, struct analysis_options *options)
{
    if (!read_replay_options(arguments, options))
        return false;
    return argument_size(arguments, "memory", &options->memory);
}

static bool save_file(const char *folder, const char *name,
                      void (*render)(FILE *, const struct saved_result *), const struct saved_result *result)
{
    char *path = format_text("%s/%s", folder, name);
    struct output output;
    const bool opened = output_open(&output, path);
    free(path);
    if (!opened)
        return false;
    render(output.stream, result);
    return output_close(&output);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Saves and prints the result, on the root. A result that cannot be saved is still printed. */
static int deliver(const struct arguments *arguments, const char *folder, const struct saved_result *result)
{
    const double start = now();
    const bool writable = make_writable_folder(folder);
    if (!writable)
        say("the report is not saved, since %s cannot be written (%s); name another folder with -o", folder,
            strerror(errno));
    const bool saved = writable && save_file(folder, "report.json", result_write, result) &&
                       save_file(folder, "report.html", render_html, result);
    if (!saved || !argument_flag(arguments, "quiet"))
        render_text(stdout, result, &(struct report_options){.folder = saved ? folder : NULL});
    if (argument_flag(arguments, "verbose"))
        say("writing the report: %.3f s", now() - start);

    if (writable && !saved)
        return STATUS_FAILED;
    if (!argument_flag(arguments, "strict") || result->complete)
        return STATUS_OK;
    say("the trace is incomplete, and --strict was given");
    return STATUS_REJECTED;
}

static const char *scratch_folder(const char *folder)
{
    const char *temporary = getenv("TMPDIR");
    if (temporary && *temporary)
        return temporary;
    return make_writable_folder(folder) ? folder : "/var/tmp";
}

static int run_analyze(const struct arguments *arguments)
{
    struct analysis_options options;
    if (!read_options(arguments, &options))
        return STATUS_USAGE;
    char place[PATH_MAX];
    const char *folder = argument_text(arguments, "output");
    const bool is_journal = source_is_journal(options.trace, place);
    /* A bad -o is refused now, and not after a long analysis. */
    if ((is_journal || archive_find_anchor(options.trace, place)) && folder && is_root_process() &&
        !make_writable_folder(folder))
        fail_later("cannot write to %s: %s", folder, strerror(errno));
    if (!none_failed())
        return STATUS_FAILED;
    if (!folder)
        folder = is_journal ? place : dirname(place);
    options.scratch = options.memory ? scratch_folder(folder) : NULL;
    struct saved_result *result;
    if (!analyze_trace(&options, &result))
        return STATUS_FAILED;
    if (!is_root_process())
        return STATUS_OK;
    const int status = deliver(arguments, folder, result);
    result_free(result);
    return status;
}

const struct command analyze_command = {
    .name = "analyze",
    .summary = "replay a trace, print the ranked report and save it",
    .operands = "TRACE",
    .description = "Replay a trace, print where ranks waited and why, and save the result as report.json and "
                   "report.html. TRACE is an OTF2 anchor file or the folder that holds one; what a killed or "
                   "still running job has written will do.\n"
                   "Under a launcher, each process reads its own share of the ranks. Any number of processes "
                   "gives the same result.",
    .examples = "tarry analyze run1\nmpirun -n 16 tarry analyze run1 -o results --ranks 0-511",
    .min_operands = 1,
    .max_operands = 1,
    .parallel = true,
    .options =
        {
            {"output", 'o', "OUT", "save the result in this folder (the archive's)"},
            {"strict", 0, NULL, "exit with status 3 when the trace is incomplete"},
            {"memory", 0, "SIZE",
             "hold each process under SIZE, such as 2G, with scratch files in $TMPDIR or OUT"},
            REPLAY_OPTIONS("report"),
            {"quiet", 'q', NULL, "save the report without printing it"},
        },
    .run = run_analyze,
};
