/* Finding and running other programs. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* A file that can be run, and no folder. */
bool is_executable(const char *path);

/* Each returns a path that the caller frees, or NULL. */
char *find_program(const char *name); /* as a shell would */
char *own_path(void);
char *find_recorder(void); /* the libtarry.so that belongs to this program */

/* Runs a command to its end, and returns its status as a shell would. `settings` are NAME=VALUE for it alone,
 * and may be NULL. Its standard output goes to `out`, unless that is NULL. This process outlives an
 * interrupt, and passes on the signals that a batch system sends. */
int run_process(char *const *words, char *const *settings, FILE *out);

struct termination {
    /* In place of passing the first SIGTERM on. False when it could not. */
    bool (*end_gently)(const void *context);
    const void *context;
};

int run_process_until(char *const *words, char *const *settings, FILE *out, struct termination termination);

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };
