#include "analyzer/compare/scaling.h"

#include "analyzer/commands/commands.h"
#include "analyzer/commands/views.h"
#include "analyzer/model/files.h"
#include "analyzer/model/queries.h"

static bool load_runs(const struct arguments *arguments, run_table *runs)
{
    for (char **folder = arguments->operands; *folder; folder++) {
        const struct sized_run run = {*folder, result_load(*folder)};
        if (!run.result)
            return false;
        TABLE_PUSH(runs, run);
        for (size_t at = runs->count - 1; at && runs->at[at - 1].result->ranks < run.result->ranks; at--) {
            runs->at[at] = runs->at[at - 1];
            runs->at[at - 1] = run;
        }
    }
    return true;
}

static int run_scaling(const struct arguments *arguments)
{
    size_t top = 8;
    const bool weak = argument_flag(arguments, "weak");
    if (weak == argument_flag(arguments, "strong"))
        return usage_error(&scaling_command, "give either --strong or --weak");
    if (!argument_count(arguments, "top", &top))
        return STATUS_USAGE;
    run_table runs = {0};
    bool written = load_runs(arguments, &runs) && scaling_check(&runs, argument_flag(arguments, "force"));
    if (written) {
        struct pool pool = {0};
        const struct saved_scaling scaling = scaling_of(&pool, &runs, weak);
        written = write_view(arguments, &shape_scaling, &scaling, scaling_write, top);
        pool_free(&pool);
    }
    TABLE_EACH (run, &runs)
        result_free(run->result);
    TABLE_FREE(&runs);
    return written ? STATUS_OK : STATUS_FAILED;
}

const struct command scaling_command = {
    .name = "scaling",
    .summary = "find the call paths that keep a program from scaling",
    .operands = "--strong|--weak OUT_P OUT_Q...",
    .description =
        "Compare saved results of one program at different rank counts, from traces or profiles. Each "
        "call path gets its share of the largest run that is excess work, when measured against the "
        "smallest run. Runs in between add to the table and plot of efficiency.",
    .examples = "tarry scaling --strong run16 run64 run256\ntarry scaling --weak run16 run256 -f html -o "
                "scaling.html",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .options =
        {
            {"strong", 0, NULL, "the whole problem has the same size in each run"},
            {"weak", 0, NULL, "each rank has the same amount of work in each run"},
            VIEW_OPTIONS,
            {"top", 0, "N", "show N entries of each list (8)"},
            {"force", 0, NULL, "compare runs that seem to be of different programs"},
        },
    .run = run_scaling,
};
