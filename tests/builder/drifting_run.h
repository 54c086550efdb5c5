/* A six-hour run on hosts whose clocks drift apart, written as a trace. Every five seconds the ranks arrive
 * within 2 ms of each other and communicate, which takes 3 us. */
#pragma once

#include <stdbool.h>

enum { DRIFT_STEPS = 4320 };

enum drift_traffic { DRIFT_HALO, DRIFT_RING, DRIFT_ALLREDUCE, DRIFT_TRAFFICS };

struct drifting_run {
    int hosts; /* with two ranks each, and 16 at most */
    enum drift_traffic traffic;
    double ppm;  /* the largest rate of drift, which varies over the hours */
    bool killed; /* otherwise the recorder measured the offsets at the end, and took out the linear part */
};

/* Returns the largest error of any clock, in seconds. The true times do not depend on `ppm`. */
double write_drifting_run(struct drifting_run run, const char *folder);
