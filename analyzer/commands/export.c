#include "analyzer/commands/commands.h"
#include "analyzer/commands/trace_input.h"
#include "analyzer/source/anchor.h"
#include "analyzer/source/source.h"
#include "analyzer/support/interrupt.h"
#include "analyzer/support/output.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/phrase.h"
#include "common/diagnostics.h"
#include "common/otf2/replace.h"

#include <string.h>

enum { LARGEST_COMFORTABLE_FILE = 1 << 30 };

static int export_archive(const char *trace, const char *to)
{
    char folder[PATH_MAX], anchor[PATH_MAX];
    struct job_file job;
    struct journal_files files;
    struct failure failure = {0};
    bool whole = true;
    clean_up_on_interrupt();
    if (!source_is_journal(trace, folder)) {
        if (archive_find_anchor(trace, anchor))
            fail_later("%s is an OTF2 archive already; 'tarry unpack' makes a packed one plain", anchor);
    } else if (!journal_locate(folder, &job, &files, &failure) ||
               !journal_export(&(struct conversion){&files, to, false}, &whole, &failure)) {
        fail_later("cannot export %s: %s", folder, failure.text);
    } else if (!whole && is_root_process()) {
        say("part of the journal is damaged or missing, and is not in the archive");
    }
    return none_failed() ? STATUS_OK : STATUS_FAILED;
}

static int run_export(const struct arguments *arguments)
{
    struct analysis_options options;
    if (!read_replay_options(arguments, &options))
        return STATUS_USAGE;
    const char *path = argument_text(arguments, "output");
    const bool as_archive = argument_is(arguments, "format", "otf2");
    if (as_archive && (!path || strcmp(path, "-") == 0))
        return usage_error(arguments->command, "name the archive's folder with -o");
    if (as_archive && (options.ranks || options.window_length > 0 || options.correct_clocks))
        return usage_error(arguments->command, "an archive holds the whole run as it was recorded; --ranks, "
                                               "--window and --correct-clocks are for perfetto");
    if (as_archive && (options.symbols.folder_count || options.symbols.debuginfod))
        return usage_error(arguments->command, "an archive keeps the addresses of its frames; give --symbols "
                                               "or --debuginfod to the command that reads it");
    if (as_archive)
        return export_archive(options.trace, path);
    if (!path)
        return usage_error(arguments->command,
                           "name the file to write with -o, or '-o -' for standard output");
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
    .summary = "write a trace as a timeline for Perfetto, or a journal as OTF2",
    .operands = "TRACE",
    .description =
        "Write a timeline with a track for each thread: its call paths and MPI calls, the wait states "
        "inside them with their causes, the sampled functions, and an arrow for each message. The file is in "
        "the JSON form of the Trace Event "
        "Format.\n"
        "With --format otf2, write a standard archive of a journal into the folder that -o names. The "
        "journal stays.",
    .examples = "tarry export run1 --format perfetto -o run1.json\ntarry export run1 -o slice.json --ranks "
                "0-15 --window 60:2\ntarry export run1 --format otf2 -o run1-otf2",
    .min_operands = 1,
    .max_operands = 1,
    .parallel = true,
    .options =
        {
            {"format", 'f', "perfetto|otf2", "what to write (perfetto)"},
            {"output", 'o', "FILE", "the file to write, or - for standard output; for otf2, a folder"},
            REPLAY_OPTIONS("export"),
        },
    .run = run_export,
};
