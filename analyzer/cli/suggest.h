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
