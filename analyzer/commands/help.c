#include "analyzer/cli/help.h"
#include "analyzer/commands/commands.h"
#include "patterns/pattern.h"

static int run_help(const struct arguments *arguments)
{
    const bool man = argument_flag(arguments, "man");
    if (argument_flag(arguments, "patterns")) {
        for (size_t i = 0; i < PATTERN_COUNT; i++)
            printf("%-31s %s\n", patterns[i]->id, patterns[i]->meaning);
        return STATUS_OK;
    }
    if (argument_flag(arguments, "variables")) {
        help_for_variables(stdout);
        return STATUS_OK;
    }
    if (!arguments->operand_count) {
        (man ? man_overview : help_overview)(stdout, commands);
        return STATUS_OK;
    }
    const struct command *command = command_find(arguments->operands[0]);
    if (!command)
        return STATUS_USAGE;
    (man ? man_for_command : help_for_command)(stdout, command);
    return STATUS_OK;
}

const struct command help_command = {
    .name = "help",
    .summary = "explain a command",
    .operands = "[COMMAND]",
    .description = "List the commands, or explain one.",
    .examples = "tarry help analyze\ntarry help --man analyze | man -l -",
    .max_operands = 1,
    .options =
        {
            {"man", 0, NULL, "write a man page"},
            {"patterns", 0, NULL, "list the patterns of waiting"},
            {"variables", 0, NULL, "list the recorder's TARRY_ variables"},
        },
    .run = run_help,
};
