#include "analyzer/commands/commands.h"
#include "analyzer/source/source.h"
#include "analyzer/support/interrupt.h"
#include "analyzer/support/parallel.h"
#include "common/archive_names.h"
#include "common/diagnostics.h"
#include "common/files.h"
#include "common/journal/layout.h"
#include "common/otf2/recovery.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void explain_absence(const char *folder)
{
    char anchor[PATH_MAX];
    if (access(folder, F_OK) != 0)
        fail_later("%s: %s", folder, strerror(errno));
    else if (format_path(anchor, "%s/" ARCHIVE_NAME ".otf2", folder) && access(anchor, F_OK) == 0)
        printf("nothing to recover: %s is an archive already\n", folder);
    else
        fail_later("%s holds neither an archive nor what a recorded job leaves", folder);
}

static void report(enum replacement outcome, const char *folder)
{
    if (outcome == REPLACEMENT_BY_OTHER)
        printf("nothing to recover: another process has just made %s an archive\n", folder);
    else
        printf("recovered %s/" ARCHIVE_NAME ".otf2\n", folder);
    if (outcome == REPLACEMENT_PARTIAL)
        say("part of the journal is damaged or missing, so it is kept; remove %s/" JOURNAL_FOLDER
            " when you no longer need it",
            folder);
}

static int run_recover(const struct arguments *arguments)
{
    char folder[PATH_MAX];
    struct failure failure = {0};
    if (!source_is_journal(arguments->operands[0], folder)) {
        if (is_root_process()) {
            replacement_remove_journal(folder);
            explain_absence(folder);
        }
        return none_failed() ? STATUS_OK : STATUS_FAILED;
    }
    clean_up_on_interrupt();
    const enum replacement outcome = journal_recover(folder, argument_flag(arguments, "partial"), &failure);
    if (outcome == REPLACEMENT_FAILED && failure.text[0])
        fail_later("cannot recover %s: %s", folder, failure.text);
    else if (outcome != REPLACEMENT_FAILED && is_root_process())
        report(outcome, folder);
    return none_failed() ? STATUS_OK : STATUS_FAILED;
}

const struct command recover_command = {
    .name = "recover",
    .summary = "turn what a killed job left into a valid OTF2 archive",
    .operands = "TRACE",
    .description =
        "Replace the journal of a job that never finished, or that had TARRY_FORMAT=journal, by an OTF2 "
        "archive that other tools read. "
        "'tarry analyze' needs no recovery. The journal stays until the archive is whole.\n"
        "If the job had TARRY_TMPDIR set, run this under its launcher, with a process on each of its "
        "nodes, to collect the files that are still there.",
    .examples = "tarry recover run1\nsrun --ntasks-per-node=1 tarry recover run1",
    .min_operands = 1,
    .max_operands = 1,
    .parallel = true,
    .options = {{"partial", 0, NULL, "go on without the ranks whose nodes cannot be reached"}},
    .run = run_recover,
};
