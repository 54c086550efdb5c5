/* The part of a result that lies in one phase of the program. */
#pragma once

#include <jansson.h>

/* A new result with the sites whose path holds `name`, and with totals summed from those. What cannot be
 * divided by call path, such as the efficiency and the maps, is left out. NULL when no site has that name on
 * its path. */
json_t *phase_result(const json_t *result, const char *name);
