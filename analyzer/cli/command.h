/* What a command declares. Its option parsing, --help, man page and completion all come from this. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum exit_status {
    STATUS_OK = 0,      /* a result was written, with or without warnings */
    STATUS_FAILED = 1,  /* none could be */
    STATUS_USAGE = 2,   /* wrong usage */
    STATUS_REJECTED = 3 /* a result was written, but did not pass --strict or a threshold */
};

enum { MAX_OPTIONS = 16, MAX_REPEATS = 32, ANY_NUMBER = -1 };

struct command_option {
    const char *name;  /* without the dashes */
    char letter;       /* the short form, or 0 */
    const char *value; /* "FILE"; or "text|json", which allows only those; NULL for a flag */
    const char *help;
};

struct arguments;

struct command {
    const char *name;
    const char *summary;     /* one line, for the list of commands */
    const char *operands;    /* as the usage line shows them */
    const char *description; /* paragraphs, separated by a newline */
    const char *examples;    /* command lines, separated by a newline */
    int min_operands, max_operands;
    bool parallel;      /* runs on the MPI processes, which start before `run` and stop after it */
    bool wraps_command; /* options end at the first operand */
    struct command_option options[MAX_OPTIONS];
    int (*run)(const struct arguments *arguments); /* returns the exit status */
};

/* Strings point into argv. */
struct arguments {
    const struct command *command;
    const char *values[MAX_OPTIONS]; /* of a repeated option, the last */
    const char *repeats[MAX_OPTIONS][MAX_REPEATS];
    uint32_t counts[MAX_OPTIONS];
    char **operands; /* ends with NULL */
    int operand_count;
    bool help;
};

/* argv[0] is the command's name. False after a usage error was said. */
bool arguments_parse(const struct command *command, int argc, char **argv, struct arguments *arguments);

/* The value of the option with this long name, or NULL when it was not given. */
const char *argument_text(const struct arguments *arguments, const char *name);
bool argument_flag(const struct arguments *arguments, const char *name);
/* Whether the option was given with this value. */
bool argument_is(const struct arguments *arguments, const char *name, const char *value);

/* These leave *value alone when the option was not given, and are false after a usage error was said. */
bool argument_count(const struct arguments *arguments, const char *name, size_t *value);  /* 1 or more */
bool argument_number(const struct arguments *arguments, const char *name, double *value); /* 0 or more */
bool argument_size(const struct arguments *arguments, const char *name, uint64_t *bytes);
bool argument_window(const struct arguments *arguments, const char *name, double *start, double *length);
/* Every value of an option that may be repeated, in order. */
bool argument_list(const struct arguments *arguments, const char *name, const char *values[MAX_REPEATS],
                   uint32_t *count);

/* Says what is wrong and where help is, on the first process only. Returns STATUS_USAGE. */
int usage_error(const struct command *command, const char *format, ...) __attribute__((format(printf, 2, 3)));
