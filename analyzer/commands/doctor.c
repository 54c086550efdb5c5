#include "analyzer/commands/commands.h"
#include "analyzer/doctor/checks.h"
#include "analyzer/support/phrase.h"
#include "common/variables.h"

#include <stdlib.h>

static const char *output_folder(const struct arguments *arguments)
{
    const char *named = getenv("TARRY_TRACE");
    if (argument_text(arguments, "output"))
        return argument_text(arguments, "output");
    return named && *named && !means_off(named) ? named : ".";
}

static int run_doctor(const struct arguments *arguments)
{
    const char *program = arguments->operands[0];
    struct checkup checkup = {.document = document_text(stdout)};
    document_title(&checkup.document, "Tarry " TARRY_VERSION);
    check_installation(&checkup);
    if (program)
        check_program(&checkup, program);
    check_folders(&checkup, output_folder(arguments));
    check_environment(&checkup);
    check_sampling(&checkup);

    const size_t problems = checkup.counts[FINDING_PROBLEM];
    const size_t warnings = checkup.counts[FINDING_WARNING];
    document_end(&checkup.document);
    if (problems)
        document_line(&checkup.document, TONE_ALERT, "Not ready: %s to fix.",
                      phrase_count((double)problems, "problem").text);
    else
        document_line(&checkup.document, TONE_STRONG, "Ready%s.%s",
                      warnings ? phrase(", with %s", phrase_count((double)warnings, "warning").text).text
                               : "",
                      program ? "" : " Name a program to have it checked too.");
    return problems ? STATUS_FAILED : STATUS_OK;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "check, before a job is queued, that a program can be traced",
    .operands = "[PROGRAM]",
    .description =
        "Check this installation, the output folder, the TARRY_ variables and whether stacks can be sampled. "
        "For a PROGRAM, which is not started, also check its MPI library against this installation, its "
        "linking and "
        "its debug information. Load the job's modules first. The exit status is 1 when something would "
        "prevent a trace.",
    .examples = "tarry doctor ./app -o $SCRATCH/run1",
    .max_operands = 1,
    .options = {{"output", 'o', "DIR", "the archive folder to check ($TARRY_TRACE, or the current folder)"}},
    .run = run_doctor,
};
