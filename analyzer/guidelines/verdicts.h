/* Turns measured checks into the lists of the result. */
#pragma once

#include "analyzer/guidelines/checks.h"
#include "analyzer/guidelines/outcome.h"

/* The accepted chance that a run reports any false violation. */
#define SIGNIFICANCE 0.01

/* Sets `checks` and `violations`, and warns when the budget was too short. */
void add_verdicts(struct pool *pool, struct saved_guidelines *result, const struct checks *checks,
                  double least_ratio);
