/* Finds the word that a user meant to type. */
#pragma once

#include <stddef.h>

/* Set `typed`, offer every candidate, then read `best`, which is NULL when none is close. */
struct suggestion {
    const char *typed;
    const char *best;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
/* How many slips lie between the two; 1 at most if the candidate holds what was typed. */
size_t typing_distance(const char *typed, const char *candidate);
