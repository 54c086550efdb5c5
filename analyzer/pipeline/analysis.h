/* The whole analysis of one trace, from its files to a result or a timeline. */
#pragma once

#include "analyzer/model/result.h"
#include "analyzer/source/symbol_files.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct analysis_options {
    const char *trace; /* as source_open takes it */
    bool shows_bursts; /* of a survey, at their recorded times */
    bool correct_clocks;
    bool verbose;         /* say the time of each phase */
    uint64_t memory;      /* bytes that each process may hold; 0 for no limit */
    const char *scratch;  /* folder for the files that `memory` needs */
    const char *ranks;    /* report only these, such as "0-3,8"; NULL for all */
    double window_start;  /* report only this slice, in seconds after MPI_Init; */
    double window_length; /* a length of 0 means all */
    struct symbol_options symbols;
};

/* Every process calls this. On success the root owns *result and the others get NULL.
 * On failure it is false everywhere, and the cause was said once. */
bool analyze_trace(const struct analysis_options *options, struct saved_result **result);
/* The same, for a timeline that the root writes to `out`. Warnings go to standard error. */
bool export_trace(const struct analysis_options *options, FILE *out);
