/* Reading report.json. */
#pragma once

#include "analyzer/model/result.h"

/* `path` is report.json or its folder. NULL after saying what is wrong; else the caller owns the result. */
struct saved_result *result_load(const char *path);
/* This one also insists on the sums over ranks: `always`, or where there are patterns that they must add up.
 */
struct saved_result *result_load_with_totals(const char *path, bool always);
