#include "analyzer/commands/commands.h"
#include "analyzer/model/files.h"
#include "analyzer/model/phase.h"
#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/report/render.h"
#include "analyzer/support/output.h"
#include "analyzer/support/suggest.h"
#include "common/diagnostics.h"
#include "patterns/pattern.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool check_pattern(const char *id)
{
    if (!id || pattern_find(id))
        return true;
    struct suggestion suggestion = {.typed = id};
    for (size_t i = 0; i < PATTERN_COUNT; i++)
        suggestion_offer(&suggestion, patterns[i]->id);
    if (suggestion.best)
        usage_error(&report_command, "unknown pattern '%s'; did you mean '%s'?", id, suggestion.best);
    else
        usage_error(&report_command, "unknown pattern '%s'; 'tarry help --patterns' lists them", id);
    return false;
}

static bool render(FILE *out, const struct arguments *arguments, const struct saved_result *result,
                   const struct report_options *options)
{
    if (argument_is(arguments, "format", "cube"))
        return render_cube(out, result);
    if (argument_is(arguments, "format", "json"))
        result_write(out, result);
    else if (argument_is(arguments, "format", "csv"))
        render_csv(out, result, options);
    else if (argument_is(arguments, "format", "html"))
        render_html(out, result);
    else
        render_text(out, result, options);
    return true;
}

static void refuse_phase(const struct saved_result *result, const char *name)
{
    struct phrase known = {""};
    EACH (phase, &result->phases)
        phrase_append(&known, "%s%s", phase_index ? ", " : "; its phases are ", phase->name);
    say("the run has no phase or function '%s'%s", name, known.text);
}

static bool write_report(const struct arguments *arguments, const struct saved_result *result,
                         const struct report_options *options)
{
    if (options->rank && *options->rank >= result->ranks) {
        say("there is no rank %zu: the run has ranks 0 to %zu", *options->rank, result->ranks - 1);
        return false;
    }
    const char *name = argument_text(arguments, "phase");
    struct saved_result *phase = name ? phase_result(result, name) : NULL;
    if (name && !phase) {
        refuse_phase(result, name);
        return false;
    }
    struct output output;
    bool written = output_open(&output, argument_text(arguments, "output"));
    if (written) {
        written = render(output.stream, arguments, phase ? phase : result, options);
        written = output_close(&output) && written;
    }
    result_free(phase);
    return written;
}

static int run_report(const struct arguments *arguments)
{
    struct report_options options = {
        .pattern = argument_text(arguments, "pattern"),
        .section = argument_text(arguments, "section"),
        .folder = is_folder(arguments->operands[0]) ? arguments->operands[0] : NULL,
    };
    if (!argument_count(arguments, "top", &options.top) || !check_pattern(options.pattern))
        return STATUS_USAGE;
    const char *file = argument_text(arguments, "output");
    if (argument_is(arguments, "format", "cube") && !file && isatty(STDOUT_FILENO))
        return usage_error(&report_command, "a Cube file is binary; name it with -o FILE.cubex");
    size_t rank;
    if (argument_flag(arguments, "rank")) {
        const char *text = argument_text(arguments, "rank");
        if (text[strspn(text, "0123456789")])
            return usage_error(&report_command, "--rank takes one rank's number, not '%s'", text);
        rank = strtoul(text, NULL, 10);
        options.rank = &rank;
    }
    struct saved_result *result = result_load_with_totals(arguments->operands[0], false);
    const bool written = result && write_report(arguments, result, &options);
    result_free(result);
    return written ? STATUS_OK : STATUS_FAILED;
}

const struct command report_command = {
    .name = "report",
    .summary = "show a saved result again, in more detail or another format",
    .operands = "OUT",
    .description = "Show the result that 'tarry analyze' saved in the folder OUT. The trace is not needed.",
    .examples = "tarry report run1 --pattern late_sender\ntarry report run1 --section profile --top 20\n"
                "tarry report run1 --format cube -o run1.cubex",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        {
            {"format", 'f', "text|json|csv|html|cube", "what to write (text)"},
            {"output", 'o', "FILE", "write to FILE instead of standard output"},
            {"top", 0, "N", "show N entries of each list, however small they are"},
            {"pattern", 0, "ID", "show one pattern, with its call paths and longest instances"},
            {"phase", 0, "NAME", "keep only what lies inside this phase, or this function"},
            {"rank", 0, "R", "show one rank, with its threads"},
            {"section", 0, REPORT_SECTIONS,
             "show one part of the report in full; course, functions, callers, mpi and files are CSV tables "
             "too"},
        },
    .run = run_report,
};
