/* Checks a report.json that comes from disk, so that no view takes a missing or mistyped number for 0. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* False after saying which field of `file` is wrong. Unknown fields are allowed. */
bool result_check(const json_t *result, const char *file);
/* The same for the sums over ranks, which `tarry diff` judges a run by. */
bool result_check_totals(const json_t *result, const char *file);
