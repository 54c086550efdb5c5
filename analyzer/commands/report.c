#include "analyzer/cli/suggest.h"
#include "analyzer/commands/commands.h"
#include "analyzer/report/fields.h"
#include "analyzer/report/files.h"
#include "analyzer/report/json_writer.h"
#include "analyzer/report/render.h"
#include "patterns/pattern.h"

#include <string.h>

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
        usage_error(&report_command, "unknown pattern '%s'; the report shows each id in brackets", id);
    return false;
}

static int run_report(const struct arguments *arguments)
{
    struct text_options options = {
        .pattern = argument_text(arguments, "pattern"),
        .section = argument_text(arguments, "section"),
        .folder = arguments->operands[0],
    };
    if (!argument_count(arguments, "top", &options.top) || !check_pattern(options.pattern))
        return STATUS_USAGE;
    json_t *result = result_load(arguments->operands[0]);
    struct output output;
    bool written = result && output_open(&output, argument_text(arguments, "output"));
    if (written) {
        if (argument_is(arguments, "format", "json"))
            put_json(output.stream, result);
        else
            render_text(output.stream, result, &options);
        written = output_close(&output);
    }
    json_decref(result);
    return written ? STATUS_OK : STATUS_FAILED;
}

const struct command report_command = {
    .name = "report",
    .summary = "show a saved result again, in more detail or another format",
    .operands = "OUT",
    .description = "Show the result that 'tarry analyze' saved in the folder OUT. The trace is not needed.",
    .examples = "tarry report run1 --pattern late_sender\ntarry report run1 --section profile --top 20",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        {
            {"format", 'f', "text|json", "what to write (text)"},
            {"output", 'o', "FILE", "write to FILE instead of standard output"},
            {"top", 0, "N", "show N entries of each list, however small they are"},
            {"pattern", 0, "ID", "show one pattern, with its call paths and longest instances"},
            {"section", 0, REPORT_SECTIONS, "show one part of the report in full"},
        },
    .run = run_report,
};
