/* Has the findings' advice tried out, so that they can be ordered by what it gains. */
#pragma once

#include "analyzer/result/result.h"

/* Collective. Adds the findings and all predictions to the root's result, which result_build made from
 * `parts`. */
void add_findings(struct result *parts, struct saved_result *saved);
