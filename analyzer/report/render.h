/* The views of a result. Each is a function of the tree of report.json alone. */
#pragma once

#include "analyzer/model/result.h"

#include <stdbool.h>
#include <stdio.h>

/* The names that `section` takes. */
#define REPORT_SECTIONS                                                                              \
    "causes|course|efficiency|critical-path|patterns|threads|devices|profile|functions|callers|mpi|" \
    "one-sided|phases|counters|polling|io|files|hosts|executables|all"

/* All zeros gives the one-screen report. */
struct report_options {
    size_t top;          /* entries per list */
    const char *pattern; /* only this pattern, in full */
    const char *section; /* only this section, in full */
    const size_t *rank;  /* only this rank, with its threads */
    const char *folder;  /* where the result is saved, for the closing hint */
};

void render_text(FILE *out, const struct saved_result *result, const struct report_options *options);
void render_csv(FILE *out, const struct saved_result *result, const struct report_options *options);
/* False, with nothing written, unless the section has a table of its own. */
bool render_csv_table(FILE *out, const struct saved_result *result, const struct report_options *options);
void render_html(FILE *out, const struct saved_result *result);
/* What a server can draw. Times count like the result's moments. */
struct served_timeline {
    double begin, end;
    size_t threads;
};
/* The same page with a timeline, for which it asks its server. NULL leaves that out. */
void render_served_html(FILE *out, const struct saved_result *result, const struct served_timeline *timeline);
/* False after saying what failed. */
bool render_cube(FILE *out, const struct saved_result *result);
