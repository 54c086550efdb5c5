/* A seeded random program of all three families, run on an imagined machine and written as a trace. */
#pragma once

#include <stdint.h>

enum { MAX_RANDOM_RANKS = 8 };

/* The patterns whose time the generator counts itself, from the times that it chose. */
enum planted {
    PLANTED_LATE_SENDER,
    PLANTED_LATE_RECEIVER,
    PLANTED_PROBE,
    PLANTED_BARRIER,
    PLANTED_NXN,
    PLANTED_BROADCAST,
    PLANTED_REDUCE,
    PLANTED_SCAN,
    PLANTED_COMM_CREATE,
    PLANTED_NONBLOCKING,
    PLANTED_NEIGHBOR,
    PLANTED_FENCE,
    PLANTED_LATE_POST,
    PLANTED_EARLY_WAIT,
    PLANTED_LOCK,
    PLANTED_FINALIZE,
    PLANTED_PATTERNS
};
extern const char *const planted_names[PLANTED_PATTERNS];

struct random_run {
    uint64_t seed; /* advances with each random number */
    int steps;
    double planted[PLANTED_PATTERNS][MAX_RANDOM_RANKS]; /* result, in milliseconds */
};

void write_random_run(struct random_run *run, const char *folder);
int random_below(struct random_run *run, int limit);
