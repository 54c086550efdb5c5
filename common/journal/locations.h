/* Writes the event and definition files of one rank's threads. */
#pragma once

#include "common/journal/convert.h"
#include "common/journal/global_definitions.h"
#include "common/journal/rank.h"

/* Adds the locations to the rank's table, and widens the clock's span to their events. */
bool write_locations(const struct conversion *conversion, struct traced_rank *rank,
                     struct archive_clock *clock, struct failure *failure);
