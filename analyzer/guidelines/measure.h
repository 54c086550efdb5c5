/* Times the two sides of each check. Both functions are collective. */
#pragma once

#include "analyzer/guidelines/checks.h"

/* With fewer, not even two samples that never overlap would pass the corrected test. */
enum { ENOUGH_REPETITIONS = 20 };

/* Repeats each check until it is settled, or `budget` seconds have passed in all. `least_ratio` is the
 * smallest that counts as a violation. Every process ends with the same times. Returns the seconds taken. */
double measure_checks(struct checks *checks, double least_ratio, double budget);

struct crowding {
    int ranks, cores;
};

/* Of a host whose ranks outnumber the cores that they may use; zeros when there is none. */
struct crowding find_crowding(void);
