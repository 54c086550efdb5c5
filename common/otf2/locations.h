/* Writes the event and definition files of one rank's threads. */
#pragma once

#include "common/otf2/convert.h"
#include "common/otf2/global_definitions.h"

/* Describes the rank in its table, and widens the clock's span to their events. */
bool write_locations(const struct conversion *conversion, struct traced_rank *rank,
                     struct archive_clock *clock, struct failure *failure);
