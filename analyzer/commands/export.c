#include "analyzer/commands/commands.h"
#include "analyzer/commands/trace_input.h"
#include "analyzer/support/output.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/phrase.h"
#include "common/diagnostics.h"

enum { LARGEST_COMFORTABLE_FILE = 1 << 30 };

static int run_export(const struct arguments *arguments)
{
    struct analysis_options options;
    if (!read_replay_options(arguments, &options))
        return STATUS_USAGE;
    const char *path = argument_text(arguments, "output");
    if (argument_flag(arguments, "format") && !argument_is(arguments, "format", "perfetto"))
        return usage_error(arguments->command, "--format takes perfetto, not '%s'",
                           argument_text(arguments, "format"));
    if (!path)
        return usage_error(arguments->command,
                           "name the file to write with -o, or '-o -' for standard output");
    char anchor[PATH_MAX];
    if (!open_trace(arguments->operands[0], anchor))
        return STATUS_FAILED;
    options.anchor = anchor;

    struct output output = {0};
    if (all_reduce_one(REDUCE_OR, is_root_process() && !output_open(&output, path)))
        return STATUS_FAILED;
    const bool exported = export_trace(&options, output.stream);
    if (!is_root_process())
        return exported ? STATUS_OK : STATUS_FAILED;
    if (!exported) {
        output_abandon(&output);
        return STATUS_FAILED;
    }
    const long size = ftell(output.stream);
    if (size > LARGEST_COMFORTABLE_FILE)
        say("the timeline takes %s, which a browser may not open; --ranks and --window cut it down",
            phrase_bytes((double)size).text);
    return output_close(&output) ? STATUS_OK : STATUS_FAILED;
}

const struct command export_command = {
    .name = "export",
    .summary = "write a trace as a timeline that Perfetto opens",
    .operands = "TRACE",
    .description =
        "Write a timeline with a track for each thread: its call paths and MPI calls, the wait states "
        "inside them, and an arrow for each message. The file is in the JSON form of the Trace Event Format.",
    .examples = "tarry export run1 --format perfetto -o run1.json\ntarry export run1 -o slice.json --ranks "
                "0-15 --window 60:2",
    .min_operands = 1,
    .max_operands = 1,
    .parallel = true,
    .options =
        {
            {"format", 'f', "perfetto", "what to write (perfetto)"},
            {"output", 'o', "FILE", "the file to write, or - for standard output"},
            REPLAY_OPTIONS("export"),
        },
    .run = run_export,
};
