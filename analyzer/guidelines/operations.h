/* The collectives that guidelines cover, and the other calls that can do their work. */
#pragma once

#include "analyzer/guidelines/exchange.h"

#include <stdbool.h>

enum { OPERATION_COUNT = 11, MAX_EMULATIONS = 4 };

struct form {
    const char *name; /* "MPI_Gather", or "MPI_Reduce+MPI_Bcast" */
    void (*run)(const struct exchange *exchange);
};

struct operation {
    struct form native;
    bool has_blocks; /* some buffer holds `count` elements for each rank */
    bool irregular;  /* takes a count for each rank, so that monotony and splitting are not defined */
    struct form emulations[MAX_EMULATIONS + 1]; /* ends with an empty one */
};

extern const struct operation operations[OPERATION_COUNT];

/* By a name in any case, with or without "MPI_" and a binding's suffix. NULL when no guideline covers it. */
const struct operation *operation_find(const char *name);

/* The bytes that each buffer needs for any form of the operation. */
size_t operation_span(const struct operation *operation, size_t bytes, int ranks);

/* Moves the same data in `calls` calls of about equal size. */
void operation_run_split(const struct operation *operation, const struct exchange *whole, int calls);
