/* The result of check_guidelines as a document. */
#pragma once

#include "analyzer/guidelines/outcome.h"
#include "analyzer/support/document.h"

/* `record` is a struct saved_guidelines. */
void guidelines_write(struct document *document, const void *record, size_t top);

/* Whether two checks differ in nothing but their size. */
bool same_rule(const struct saved_check *one, const struct saved_check *other);

/* HTML only: both sides of the rule of `check`, at every size. */
void plot_rule(FILE *out, const struct saved_guidelines *result, const struct saved_check *check);
/* HTML only: a section with each collective beside its fastest rival. */
void plot_collectives(struct document *document, const struct saved_guidelines *result);
