#include "analyzer/cli/command.h"

#include "analyzer/support/parallel.h"
#include "analyzer/support/suggest.h"
#include "common/diagnostics.h"
#include "common/quantity.h"

#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long returns this plus the index for an option without a letter. */
enum { FIRST_LONG_CODE = 256 };

int usage_error(const struct command *command, const char *format, ...)
{
    char cause[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    if (is_root_process())
        say("%s (see 'tarry %s --help')", cause, command->name);
    return STATUS_USAGE;
}

static int option_count(const struct command *command)
{
    int count = 0;
    while (count < MAX_OPTIONS && command->options[count].name)
        count++;
    return count;
}

static int option_code(const struct command *command, int index)
{
    return command->options[index].letter ? command->options[index].letter : FIRST_LONG_CODE + index;
}

static int find_code(const struct command *command, int code)
{
    for (int i = 0; i < option_count(command); i++)
        if (option_code(command, i) == code)
            return i;
    return -1;
}

static void refuse_unknown(const struct command *command, const char *word)
{
    char name[64];
    const char *bare = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(bare, "="), bare);
    struct suggestion suggestion = {.typed = name};
    suggestion_offer(&suggestion, "help");
    for (int i = 0; i < option_count(command); i++)
        suggestion_offer(&suggestion, command->options[i].name);
    if (suggestion.best)
        usage_error(command, "unknown option '%s'; did you mean '--%s'?", word, suggestion.best);
    else
        usage_error(command, "unknown option '%s'", word);
}

static void refuse_option(const struct command *command, const char *word)
{
    const int index = find_code(command, optopt);
    if (index >= 0)
        usage_error(command, "--%s %s", command->options[index].name,
                    command->options[index].value ? "needs a value" : "takes no value");
    else if (optopt && optopt != 'h')
        usage_error(command, "unknown option '-%c'", optopt);
    else
        refuse_unknown(command, word);
}

static bool check_value(const struct command *command, const struct command_option *option, const char *value)
{
    if (!*value) {
        usage_error(command, "--%s needs a value", option->name);
        return false;
    }
    if (!strchr(option->value, '|'))
        return true;
    char choices[512];
    snprintf(choices, sizeof choices, "%s", option->value);
    struct suggestion suggestion = {.typed = value};
    for (char *rest = choices; rest;) {
        const char *choice = strsep(&rest, "|");
        if (strcmp(choice, value) == 0)
            return true;
        suggestion_offer(&suggestion, choice);
    }
    if (suggestion.best)
        usage_error(command, "--%s cannot be '%s'; did you mean '%s'?", option->name, value, suggestion.best);
    else
        usage_error(command, "--%s cannot be '%s'; it takes %s", option->name, value, option->value);
    return false;
}

static bool check_operands(const struct arguments *arguments)
{
    const struct command *command = arguments->command;
    if (arguments->operand_count < command->min_operands)
        usage_error(command, "%s needs %s", command->name, command->operands);
    else if (command->max_operands != ANY_NUMBER && arguments->operand_count > command->max_operands)
        usage_error(command, "unexpected argument '%s'", arguments->operands[command->max_operands]);
    else
        return true;
    return false;
}

bool arguments_parse(const struct command *command, int argc, char **argv, struct arguments *arguments)
{
    struct option names[MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * MAX_OPTIONS + 3] = "";
    char *letter = stpcpy(letters, command->wraps_command ? "+h" : "h");
    for (int i = 0; i < option_count(command); i++) {
        const struct command_option *option = &command->options[i];
        names[i + 1] = (struct option){option->name, option->value != NULL, NULL, option_code(command, i)};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value)
            *letter++ = ':';
    }

    *arguments = (struct arguments){.command = command};
    opterr = 0;
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
        if (code == 'h')
            return arguments->help = true;
        const int index = find_code(command, code);
        if (index < 0) {
            refuse_option(command, argv[optind - 1]);
            return false;
        }
        const struct command_option *option = &command->options[index];
        if (option->value && !check_value(command, option, optarg))
            return false;
        arguments->values[index] = option->value ? optarg : "";
        if (arguments->counts[index]++ < MAX_REPEATS)
            arguments->repeats[index][arguments->counts[index] - 1] = arguments->values[index];
    }
    arguments->operands = argv + optind;
    arguments->operand_count = argc - optind;
    return check_operands(arguments);
}

const char *argument_text(const struct arguments *arguments, const char *name)
{
    for (int i = 0; i < option_count(arguments->command); i++)
        if (strcmp(arguments->command->options[i].name, name) == 0)
            return arguments->values[i];
    return NULL;
}

bool argument_flag(const struct arguments *arguments, const char *name)
{
    return argument_text(arguments, name) != NULL;
}

static bool refuse_value(const struct arguments *arguments, const char *name, const char *wanted)
{
    usage_error(arguments->command, "--%s takes %s, not '%s'", name, wanted, argument_text(arguments, name));
    return false;
}

bool argument_count(const struct arguments *arguments, const char *name, size_t *value)
{
    const char *text = argument_text(arguments, name);
    if (!text)
        return true;
    char *end;
    const long long count = strtoll(text, &end, 10);
    if (*end || count < 1)
        return refuse_value(arguments, name, "a whole number above 0");
    *value = (size_t)count;
    return true;
}

bool argument_number(const struct arguments *arguments, const char *name, double *value)
{
    const char *text = argument_text(arguments, name);
    if (!text)
        return true;
    char *end;
    const double number = strtod(text, &end);
    if (end == text || (*end && strcmp(end, "%") != 0) || !isfinite(number) || number < 0)
        return refuse_value(arguments, name, "a number, 0 or more");
    *value = number;
    return true;
}

bool argument_size(const struct arguments *arguments, const char *name, uint64_t *bytes)
{
    const char *text = argument_text(arguments, name);
    return !text || parse_size(text, bytes) || refuse_value(arguments, name, "a size such as 2G");
}

bool argument_window(const struct arguments *arguments, const char *name, double *start, double *length)
{
    const char *text = argument_text(arguments, name);
    return !text || parse_window(text, start, length) ||
           refuse_value(arguments, name, "START:LENGTH in seconds, such as 60:30");
}

bool argument_list(const struct arguments *arguments, const char *name, const char *values[MAX_REPEATS],
                   uint32_t *count)
{
    for (int i = 0; i < option_count(arguments->command); i++) {
        if (strcmp(arguments->command->options[i].name, name) != 0)
            continue;
        if (arguments->counts[i] > MAX_REPEATS) {
            usage_error(arguments->command, "--%s can be given %d times at most", name, MAX_REPEATS);
            return false;
        }
        *count = arguments->counts[i];
        memcpy((void *)values, (const void *)arguments->repeats[i], *count * sizeof *values);
    }
    return true;
}

bool argument_is(const struct arguments *arguments, const char *name, const char *value)
{
    const char *text = argument_text(arguments, name);
    return text && strcmp(text, value) == 0;
}
