/* The table of commands. Each NAME is `const struct command NAME_command`, in NAME.c in this folder. */
#pragma once

#include "analyzer/cli/command.h"

/* In the order of `tarry --help`. */
// clang-format off
#define COMMANDS(X) \
    X(run) \
    X(analyze) \
    X(doctor) \
    X(report) \
    X(view) \
    X(whatif) \
    X(export) \
    X(diff) \
    X(scaling) \
    X(jobs) \
    X(guidelines) \
    X(recover) \
    X(pack) \
    X(unpack) \
    X(help)
// clang-format on

#define DECLARE_COMMAND(name) extern const struct command name##_command;
COMMANDS(DECLARE_COMMAND)
#undef DECLARE_COMMAND

extern const struct command *const commands[]; /* ends with NULL */

/* NULL after saying that there is no such command, and which one is closest. */
const struct command *command_find(const char *name);
