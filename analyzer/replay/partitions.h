/* Finds the MPI_Pready that a poll for a partition waited for. Libraries may hold a partition back until
 * others are ready, so that is the message's latest before the poll ended, whichever partitions it named. */
#pragma once

#include "analyzer/support/table.h"
#include "patterns/match.h"

/* An MPI_Pready other than the last of its message. Those of one receive must be added in order of time. */
struct readiness {
    uint32_t receive;
    struct moment ready;
};

typedef TABLE(struct readiness) readiness_table;

void sort_readiness(readiness_table *table);
/* In a sorted table. `last` starts the send of that receive. None, if nothing was ready at that time. */
struct moment latest_ready(const readiness_table *table, uint32_t receive, struct moment last, tick time);
