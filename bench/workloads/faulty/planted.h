/* The faults that a program's arguments ask for. Each is "NAME RANK SIZE EVERY FIRST": on that rank, in one
 * of EVERY steps, the place called NAME goes on for SIZE times a usual step. */
#pragma once

#include <stdbool.h>

/* False if the description is malformed, or one too many. */
bool plant_fault(const char *description, int rank);
/* The first steps have no fault, and show how long a usual one takes. */
void begin_step(void);
/* Whether that place is to go on. It does the faulty work itself, so that no helper shares the blame. */
bool at_fault(const char *name);
/* Prints "step SECONDS" for a usual step, and "NAME SECONDS" for each fault of this rank. */
void print_faults(void);
