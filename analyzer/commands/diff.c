#include "analyzer/compare/diff.h"

#include "analyzer/commands/commands.h"
#include "analyzer/commands/views.h"
#include "analyzer/model/files.h"
#include "analyzer/model/queries.h"
#include "common/diagnostics.h"

static int compare(const struct arguments *arguments, const struct saved_result *before,
                   const struct saved_result *after, size_t top, double limit)
{
    if (result_is_profile(before) != result_is_profile(after)) {
        say("a profile has no wait states, so it cannot be compared with a trace");
        return STATUS_FAILED;
    }
    if (!(before->seconds.total > 0 && after->seconds.total > 0)) {
        say("nothing was recorded in %s, so there is nothing to compare",
            arguments->operands[before->seconds.total > 0]);
        return STATUS_FAILED;
    }
    struct pool pool = {0};
    const struct diff diff = diff_of(&pool, before, after);
    const bool written = write_view(arguments, &shape_diff, &diff, diff_write, top);
    const char *regression = argument_flag(arguments, "fail-above") ? diff_regression(&diff, limit) : NULL;
    pool_free(&pool);
    fflush(stdout);
    if (regression)
        say("%s grew by more than %g%%", regression, limit);
    return !written ? STATUS_FAILED : regression ? STATUS_REJECTED : STATUS_OK;
}

static int run_diff(const struct arguments *arguments)
{
    size_t top = 3;
    double limit = 0;
    if (!argument_count(arguments, "top", &top) || !argument_number(arguments, "fail-above", &limit))
        return STATUS_USAGE;
    struct saved_result *before = result_load_with_totals(arguments->operands[0], true);
    struct saved_result *after = before ? result_load_with_totals(arguments->operands[1], true) : NULL;
    const int status = after ? compare(arguments, before, after, top, limit) : STATUS_FAILED;
    result_free(before);
    result_free(after);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "show what got better and worse between two runs",
    .operands = "OUT_A OUT_B",
    .description = "Compare two saved results, from A to B, by pattern, call site, cause and function. Call "
                   "sites are lined "
                   "up even when edits have moved their lines.",
    .examples = "tarry diff before after\ntarry diff baseline candidate --fail-above 10",
    .min_operands = 2,
    .max_operands = 2,
    .options =
        {
            VIEW_OPTIONS,
            {"top", 0, "N", "show N call sites per pattern, N causes and N functions (3)"},
            {"fail-above", 0, "PERCENT",
             "exit with status 3 when the run time or the waiting per rank grew by more than PERCENT; "
             "waiting "
             "that grew by under 1% of the run time never fails"},
        },
    .run = run_diff,
};
