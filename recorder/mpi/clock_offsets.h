#pragma once

#include "common/parallel/mpi_processes.h"

/* Collective. Measures this rank's offset to the clock of rank 0, and adds it to the rank's state. One rank
 * measures for all that share a clock, and these measure along a tree. */
void measure_clock_offset(void);
