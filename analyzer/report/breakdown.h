/* A result as seconds by metric, call site and rank: the shape that CSV, Cube and the page's linked views
 * share. */
#pragma once

#include "analyzer/model/queries.h"

struct metric {
    const char *kind; /* pattern, cause, critical_path or profile */
    const char *id, *parent;
    const struct saved_pattern *pattern; /* NULL for the other kinds */
    struct saved_site_list sites;        /* with `by_bin`, where their ranks are known */
};

struct breakdown {
    size_t bin_ranks, bins;
    TABLE(struct metric) metrics;
    struct pool pool;
};

/* A metric keeps at most `top` sites, and what they leave of its time is a last site with the path
 * ["(other)"]. */
struct breakdown breakdown_of(const struct saved_result *result, size_t top);
void breakdown_free(struct breakdown *breakdown);
/* `bins` sums, each of `width` neighbouring values. */
struct saved_numbers fold_list(struct pool *pool, const struct saved_numbers *values, size_t width,
                               size_t bins);
