/* Quotes the user's code around sites, each line once. */
#pragma once

#include "analyzer/model/result.h"

struct quotes {
    json_t *all, *indices;
    size_t bytes;
};

struct quotes quotes_new(void);
/* A new value: the quote's index. It is null when the site has no line, when its file is not a readable
 * source file, and once the quotes take a megabyte. */
json_t *quote_of(struct quotes *quotes, const struct saved_site *site);
/* The list. Each quote has `name`, `first` (the number of its first line), `line` and `lines`. */
json_t *quotes_finish(struct quotes *quotes);
