/* The result of check_guidelines as a document. */
#pragma once

#include "analyzer/support/document.h"

#include <jansson.h>

void guidelines_write(struct document *document, const json_t *result, size_t top);

/* Whether two checks differ in nothing but their size. */
bool same_rule(const json_t *one, const json_t *other);

/* HTML only: both sides of the rule of `check`, at every size. */
void plot_rule(FILE *out, const json_t *result, const json_t *check);
/* HTML only: a section with each collective beside its fastest rival. */
void plot_collectives(struct document *document, const json_t *result);
