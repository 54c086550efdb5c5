#pragma once

#include "analyzer/source/definition_records.h"
#include "common/journal/definitions.h"

/* Makes the records that an archive of this numbered table would have. */
void records_of_table(struct definition_records *records, struct definitions *definitions,
                      const struct definition_table *table, uint32_t rank_count);
