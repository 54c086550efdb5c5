/* Tells which sites of two runs are the same code, also when edits have moved their lines. */
#pragma once

#include <jansson.h>

/* A new object that maps the key of each site of `before` that has moved to its key in `after`. A site that
 * is gone maps to a key that nothing has. */
json_t *match_sites(const json_t *before, const json_t *after);

/* Equal for equal code at equal lines. The caller frees it. */
char *site_key(const json_t *site);
