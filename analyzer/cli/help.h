/* The --help text and the man pages, from what the commands declare. */
#pragma once

#include "analyzer/cli/command.h"
#include "analyzer/support/phrase.h"
#include "common/variables.h"

#include <stdio.h>

/* `commands` ends with NULL. */
void help_overview(FILE *out, const struct command *const *commands);
void help_for_command(FILE *out, const struct command *command);
void help_for_variables(FILE *out);
struct phrase describe_variable(const struct variable *variable);

void man_overview(FILE *out, const struct command *const *commands);
void man_for_command(FILE *out, const struct command *command);

#define TARRY_SUMMARY "find where the ranks of an MPI job wait, why, and what to fix"
