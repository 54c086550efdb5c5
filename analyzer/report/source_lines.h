/* Quotes the user's code around a site. */
#pragma once

#include "analyzer/model/result.h"

/* A new object with `name`, `first` (the number of the first line), `line` and `lines`; NULL when the site
 * has no line, or its file is not a readable source file. */
json_t *source_lines_of(const struct saved_site *site);
