/* The recorder's variables, for the man page and for `tarry doctor`. */
#pragma once

#include <stdbool.h>

struct variable {
    const char *name;
    const char
        *value; /* SIZE, SECONDS, START:LENGTH, FILE, words such as "none|zstd", or TEXT for anything */
    const char *help;
};

extern const struct variable recorder_variables[]; /* ends with a NULL name */

bool variable_accepts(const struct variable *variable, const char *value);
