/* A survey's exact totals. Each call, and each stretch between two calls, falls into a class by its length.
 * Failed polls count as part of their stretch. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SHORTEST_STALL 1e-3 /* seconds: a call or stretch for whose sake a burst may be kept */

enum {
    LENGTH_CLASSES = 12,
    SURVEY_CLASSES = 2 * LENGTH_CLASSES, /* those of stretches, then those of calls */
    SURVEY_PERIODS = 64,
    LAST_CALLS = 16,
    SHORTEST_CLASS_BITS = 14,
};

/* Each class is four times as long as the one before. The first takes all below 2^SHORTEST_CLASS_BITS ticks,
 * some microseconds, whose lengths the recording itself changes. */
static inline unsigned survey_class(uint64_t ticks, bool is_call)
{
    const unsigned class = (unsigned)(63 - __builtin_clzll(ticks >> (SHORTEST_CLASS_BITS - 2) | 1)) / 2;
    return (is_call ? LENGTH_CLASSES : 0) + (class < LENGTH_CLASSES ? class : LENGTH_CLASSES - 1);
}
