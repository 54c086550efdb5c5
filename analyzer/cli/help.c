#include "analyzer/cli/help.h"

#include <string.h>

enum { HELP_WIDTH = 80, OPTION_COLUMN = 28, VARIABLE_COLUMN = 20 };

/* Continues a line that has reached `column`, and starts further lines there. */
static void print_wrapped(FILE *out, const char *text, size_t column)
{
    size_t at = column;
    while (*text) {
        const size_t length = strcspn(text, " \n");
        if (at > column && at + 1 + length > HELP_WIDTH) {
            fprintf(out, "\n%*s", (int)column, "");
            at = column;
        }
        at += (size_t)fprintf(out, "%s%.*s", at > column ? " " : "", (int)length, text);
        text += length;
        if (*text && *text++ == '\n') {
            fprintf(out, "\n\n%*s", (int)column, "");
            at = column;
        }
    }
    fputc('\n', out);
}

static void print_option(FILE *out, const struct command_option *option)
{
    int column = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
    column += fprintf(out, "--%s", option->name);
    if (option->value)
        column += fprintf(out, " %s", option->value);
    if (column + 2 > OPTION_COLUMN) {
        fputc('\n', out);
        column = 0;
    }
    fprintf(out, "%*s", OPTION_COLUMN - column, "");
    print_wrapped(out, option->help, OPTION_COLUMN);
}

void help_for_command(FILE *out, const struct command *command)
{
    fprintf(out, "Usage: %starry %s [OPTIONS]%s%s\n\n", command->parallel ? "[mpirun -n M] " : "",
            command->name, command->operands ? " " : "", command->operands ? command->operands : "");
    print_wrapped(out, command->description, 0);
    fputs("\nOptions:\n", out);
    for (int i = 0; i < MAX_OPTIONS && command->options[i].name; i++)
        print_option(out, &command->options[i]);
    print_option(out, &(struct command_option){"help", 'h', NULL, "show this help"});
    if (command->examples)
        fputs("\nExamples:\n", out);
    for (const char *line = command->examples; line && *line;) {
        const size_t length = strcspn(line, "\n");
        fprintf(out, "  %.*s\n", (int)length, line);
        line += length + (line[length] != '\0');
    }
}

void help_overview(FILE *out, const struct command *const *commands)
{
    fputs("tarry: " TARRY_SUMMARY "\n\nUsage: tarry COMMAND [OPTIONS] ...\n\nCommands:\n", out);
    for (; *commands; commands++)
        fprintf(out, "  %-12s%s\n", (*commands)->name, (*commands)->summary);
    fputs("\nStart with:\n  tarry run -- mpirun -n 4 ./app\n\n"
          "'tarry COMMAND --help' explains a command, and 'tarry --version' names this build.\n",
          out);
}

void help_for_variables(FILE *out)
{
    for (const struct variable *variable = recorder_variables; variable->name; variable++) {
        fprintf(out, "%-*s", VARIABLE_COLUMN, variable->name);
        print_wrapped(out, describe_variable(variable).text, VARIABLE_COLUMN);
    }
}

struct phrase describe_variable(const struct variable *variable)
{
    return phrase("%s Takes %s. Default: %s.", variable->help, variable->form, variable->standard);
}
