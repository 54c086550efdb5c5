/* Tells the user how far the analysis is: a line on a terminal once it has run for a while, and with
 * --verbose the time of each phase. Only the root speaks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void progress_start(bool verbose);
/* Ends the current phase, and begins the next unless `name` is NULL. */
void progress_phase(const char *name);
/* Says how many units of work this phase has, roughly, and that some are done. */
void progress_expect(uint64_t units);
void progress_advance(uint64_t units);
