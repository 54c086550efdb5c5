/* Turns measured checks into the lists of the result. */
#pragma once

#include "analyzer/guidelines/checks.h"

#include <jansson.h>

/* The accepted chance that a run reports any false violation. */
#define SIGNIFICANCE 0.01

/* Sets `checks` and `violations`, and warns when the budget was too short. */
void add_verdicts(json_t *result, const struct checks *checks, double least_ratio);

void add_guideline_warning(json_t *result, const char *id, const char *text);
