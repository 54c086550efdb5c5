/* Tells which sites of two runs are the same code, also when edits have moved their lines. */
#pragma once

#include "analyzer/model/result.h"

/* A new object that maps the key of each site of `before` that has moved to its key in `after`. A site that
 * is gone maps to a key that nothing has. */
json_t *match_sites(const struct saved_result *before, const struct saved_result *after);

/* Equal for equal code at equal lines. The caller frees it. */
char *site_key(const struct saved_site *site);
