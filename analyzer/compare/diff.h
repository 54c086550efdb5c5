/* What got better and worse between two results. docs/comparing.md describes the tree. */
#pragma once

#include "analyzer/support/document.h"

#include <jansson.h>

json_t *diff_of(const json_t *before, const json_t *after);

/* NULL, or the name of what grew by more than `percent`. */
const char *diff_regression(const json_t *diff, double percent);

void diff_write(struct document *document, const json_t *diff, size_t top);
