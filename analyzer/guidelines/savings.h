/* Ties the checks to a traced run, whose report.json is `report`. */
#pragma once

#include "analyzer/guidelines/checks.h"
#include "analyzer/guidelines/outcome.h"

/* False when no guideline covers this entry of `collective_use`. */
bool subject_of_use(const struct saved_site *use, struct subject *subject);

/* Gives each violation its call sites and saving, and ranks them by that. Sets `trace`. */
void add_savings(struct pool *pool, struct saved_guidelines *result, const struct saved_result *report);
