/* The part of a result that lies in one phase of the program. */
#pragma once

#include "analyzer/model/result.h"

/* A new result with the sites whose path holds `name`, and with totals summed from those. What cannot be
 * divided by call path, such as the efficiency and the maps, is left out. NULL when no site has that name on
 * its path. It points into `result` and `name`, which must outlive it. */
struct saved_result *phase_result(const struct saved_result *result, const char *name);
