/* Where scaling is lost, by the method of expectations. docs/comparing.md has the formulas and the tree. */
#pragma once

#include "analyzer/support/document.h"

#include <jansson.h>

/* `runs` is a list of results. These take it sorted by their ranks, largest first. */

/* False after saying why the runs cannot be compared. `any_program` skips the check that they are one
 * program. */
bool scaling_check(const json_t *runs, bool any_program);
json_t *scaling_of(const json_t *runs, bool weak);

void scaling_write(struct document *document, const json_t *scaling, size_t top);
