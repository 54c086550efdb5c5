/* Reading a saved result, and writing files that are either whole or absent. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* `path` is report.json or its folder. NULL after saying what is wrong; else the caller owns the tree. */
json_t *result_load(const char *path);
/* This one also insists on the sums over ranks: `always`, or where there are patterns that they must add up.
 */
json_t *result_load_with_totals(const char *path, bool always);
