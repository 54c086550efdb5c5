/* Finds the code that a user names. Each is false after fail_later, with the nearest that the trace has. */
#pragma once

#include "analyzer/predictions/changes.h"
#include "analyzer/support/phrase.h"

/* A function or a region, with or without its parameters, namespace or module. `is_name` is of
 * list_code_names. */
bool find_named_code(struct target *target, const struct trace *trace, const bool *is_name, const char *typed,
                     bool with_calls);
/* The MPI calls at "file:line". `function` gets the name of one. */
bool find_call_site(struct target *target, const struct trace *trace, const char *typed,
                    const char **function);
