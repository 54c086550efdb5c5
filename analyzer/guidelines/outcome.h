/* What a check of the library found. docs/guidelines.md describes the fields. */
#pragma once

#include "analyzer/model/result.h"

// clang-format off
#define SCHEMA_saving(FIELD, NEEDED, PART) \
    FIELD(number, calls) FIELD(number, traced_seconds) FIELD(signed, saved_seconds) \
    FIELD(signed, benchmark_saved_seconds)
#define SCHEMA_site_saving(FIELD, NEEDED, PART) \
    PART(code, code) PART(saving, saving)
#define SCHEMA_check(FIELD, NEEDED, PART) \
    NEEDED(text, guideline) NEEDED(text, slower) NEEDED(text, than) NEEDED(number, bytes) \
    NEEDED(number, than_bytes) NEEDED(number, than_calls) NEEDED(number, comm_size) \
    NEEDED(number, repetitions) NEEDED(text, verdict) FIELD(number, slower_seconds) \
    FIELD(number, than_seconds) FIELD(number, ratio) FIELD(number, p) PART(saving, saving) \
    FIELD(site_saving_list, sites)
#define SCHEMA_traced_run(FIELD, NEEDED, PART) \
    NEEDED(number, ranks) NEEDED(number, wall) NEEDED(number, collective_seconds) NEEDED(number, saved_seconds)
#define SCHEMA_guidelines(FIELD, NEEDED, PART) \
    NEEDED(number, format) NEEDED(text, library) NEEDED(number, ranks) NEEDED(number, effect) \
    NEEDED(number, significance) NEEDED(warning_list, warnings) NEEDED(number, seconds) \
    NEEDED(check_list, violations) NEEDED(check_list, checks) FIELD(traced_run, trace)
#define GUIDELINE_RECORDS(X) X(saving) X(site_saving) X(check) X(traced_run) X(guidelines)
GUIDELINE_RECORDS(DECLARE_RECORD) // NOLINT(clang-analyzer-optin.performance.Padding)
// clang-format on

/* Copies the text. */
void add_guideline_warning(struct pool *pool, struct saved_guidelines *result, const char *id,
                           const char *text);
