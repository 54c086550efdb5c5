/* Writes the unified definitions as those of the archive. */
#pragma once

#include "common/journal/rank.h"

#include <otf2/otf2.h>

struct archive_clock {
    double rate;          /* ticks per second; 0 until it is known */
    uint64_t first, last; /* corrected times of the events; `first` is 0 while there are none */
    uint64_t date;        /* nanoseconds since 1970 at `first`, or 0 */
};

/* Adds the names that write_global_definitions needs. Call it before the table is numbered. */
void add_fixed_names(struct definition_table *table);
/* Under otf2_guarded. `members` has room for one number per rank. */
void write_global_definitions(OTF2_GlobalDefWriter *writer, struct definition_table *table,
                              const struct archive_clock *clock, uint32_t rank_count, uint64_t *members);
