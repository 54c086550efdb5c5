#pragma once

#include "common/journal/mpi_crew.h"

/* Collective. Measures this rank's offset to the clock of rank 0, and adds it to the rank's state. One rank
 * measures for all that share a clock, and these measure along a tree. */
void measure_clock_offset(const struct mpi_crew *ranks);
