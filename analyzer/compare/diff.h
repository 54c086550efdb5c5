/* What got better and worse between two results. docs/comparing.md describes the tree. */
#pragma once

#include "analyzer/model/result.h"
#include "analyzer/support/document.h"

json_t *diff_of(const struct saved_result *before, const struct saved_result *after);

/* NULL, or the name of what grew by more than `percent`. */
const char *diff_regression(const json_t *diff, double percent);

void diff_write(struct document *document, const json_t *diff, size_t top);
