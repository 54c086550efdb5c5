/* What the script of report.html draws from; page/types.js describes it. */
#pragma once

#include "analyzer/model/result.h"

/* A new tree. Every field is present and of the right type, and its size is bounded whatever the run's size.
 */
json_t *page_data_of(const struct saved_result *result);
