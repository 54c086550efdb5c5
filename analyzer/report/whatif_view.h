#pragma once

#include "analyzer/support/document.h"

/* `record` is a struct saved_whatif. */
void whatif_write(struct document *document, const void *record, size_t top);
