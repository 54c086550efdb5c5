/* Where scaling is lost, by the method of expectations. docs/comparing.md has the formulas and the fields. */
#pragma once

#include "analyzer/model/result.h"
#include "analyzer/support/document.h"

// clang-format off
#define SCHEMA_scaled_run(FIELD, NEEDED, PART) \
    NEEDED(text, folder) NEEDED(number, ranks) NEEDED(number, wall) NEEDED(truth, complete) \
    NEEDED(signed, loss) NEEDED(signed, efficiency)
#define SCHEMA_site_loss(FIELD, NEEDED, PART) \
    NEEDED(signed, inclusive) NEEDED(signed, exclusive) PART(code, code) FIELD(named_numbers, split)
#define SCHEMA_cause_loss(FIELD, NEEDED, PART) \
    NEEDED(text, ranks) PART(code, code) NEEDED(signed, loss)
#define SCHEMA_function_loss(FIELD, NEEDED, PART) \
    NEEDED(text, name) FIELD(text, source) NEEDED(signed, loss) NEEDED(number, noise) \
    NEEDED(number, small_seconds) NEEDED(number, large_seconds)
#define SCHEMA_scaling(FIELD, NEEDED, PART) \
    NEEDED(number, format) NEEDED(text, mode) NEEDED(signed, loss) NEEDED(scaled_run_list, runs) \
    NEEDED(named_numbers, split) NEEDED(site_loss_list, sites) FIELD(cause_loss_list, causes) \
    FIELD(function_loss_list, functions)
#define SCALING_RECORDS(X) X(scaled_run) X(site_loss) X(cause_loss) X(function_loss) X(scaling)
SCALING_RECORDS(DECLARE_RECORD) // NOLINT(clang-analyzer-optin.performance.Padding)
// clang-format on

struct sized_run {
    const char *folder;
    struct saved_result *result;
};

/* By their ranks, largest first. */
typedef TABLE(struct sized_run) run_table;

/* False after saying why the runs cannot be compared. `any_program` skips the check that they are one
 * program. */
bool scaling_check(const run_table *runs, bool any_program);
/* It points into the pool and the runs. */
struct saved_scaling scaling_of(struct pool *pool, const run_table *runs, bool weak);

/* `record` is a struct saved_scaling. */
void scaling_write(struct document *document, const void *record, size_t top);
