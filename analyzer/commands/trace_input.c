#include "analyzer/commands/trace_input.h"

#include "common/quantity.h"

static bool is_rank_list(const char *text)
{
    uint32_t first;
    uint32_t last;
    while (next_rank_range(&text, &first, &last))
        if (!*text)
            return true;
    return false;
}

bool read_replay_options(const struct arguments *arguments, struct analysis_options *options)
{
    *options = (struct analysis_options){
        .trace = arguments->operands[0],
        .correct_clocks = argument_flag(arguments, "correct-clocks"),
        .verbose = argument_flag(arguments, "verbose"),
        .ranks = argument_text(arguments, "ranks"),
        .symbols.debuginfod = argument_flag(arguments, "debuginfod"),
    };
    _Static_assert((int)MAX_SYMBOL_FOLDERS >= (int)MAX_REPEATS, "every --symbols has a place");
    if (!argument_list(arguments, "symbols", options->symbols.folders, &options->symbols.folder_count))
        return false;
    if (!options->ranks || is_rank_list(options->ranks))
        return argument_window(arguments, "window", &options->window_start, &options->window_length);
    usage_error(arguments->command, "--ranks takes a list such as 0-3,8, not '%s'", options->ranks);
    return false;
}
