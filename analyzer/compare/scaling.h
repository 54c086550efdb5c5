/* Where scaling is lost, by the method of expectations. docs/comparing.md has the formulas and the tree. */
#pragma once

#include "analyzer/model/result.h"
#include "analyzer/support/document.h"

struct sized_run {
    const char *folder;
    struct saved_result *result;
};

/* By their ranks, largest first. */
typedef TABLE(struct sized_run) run_table;

/* False after saying why the runs cannot be compared. `any_program` skips the check that they are one
 * program. */
bool scaling_check(const run_table *runs, bool any_program);
json_t *scaling_of(const run_table *runs, bool weak);

void scaling_write(struct document *document, const json_t *scaling, size_t top);
