/* A result as seconds by metric, call site and rank: the shape that CSV, Cube and the page's linked views
 * share. */
#pragma once

#include <jansson.h>

/* A new object with `bin_ranks`, `bins` and `metrics`. Each metric has a `kind` (pattern, cause,
 * critical_path or profile), `id`, `parent`, `seconds` and `sites`. Sites have `by_bin` where their ranks are
 * known. A metric keeps at most `top` sites, and what they leave of its time is a last site with the path
 * ["(other)"]. */
json_t *breakdown_of(const json_t *result, size_t top);

/* A new list of `bins` sums, each of `width` neighbouring values. */
json_t *fold_list(const json_t *values, size_t width, size_t bins);
