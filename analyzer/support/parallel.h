/* Starts the analyzer's processes, and has them fail together. Without a launcher, there is only this one.
 * Functions marked "collective" must be called by every process. */
#pragma once

#include "analyzer/support/table.h"
#include "common/parallel/processes.h"

/* Starts MPI if a launcher such as mpirun or srun started several of this process. It may start this program
 * anew, as the one for that launcher's MPI. */
void parallel_start(void);
void parallel_finish(void);
/* Whether parallel_start found a launcher. */
bool parallel_is_launched(void);

/* Remembers this process's first failure for the next none_failed. Always false, to be returned. */
bool fail_later(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Collective. True when no process failed; otherwise the lowest that did says why. */
bool none_failed(void);
/* Forgets a failure that is about to be tried again. */
void forget_failure(void);
/* Ends all processes with status 1, for failures that leave no way to reach none_failed. */
_Noreturn void abort_analysis(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Appends bytes that were sent after their number, a size_t. */
void receive_table(uint32_t from, byte_table *bytes);

/* Collective. Replaces the content of a TABLE by the root's. */
#define TABLE_BROADCAST(table)                                                                             \
    (broadcast_from_root(&(table)->count, sizeof(table)->count), TABLE_RESERVE(table, (table)->count + 1), \
     broadcast_from_root((table)->at, (table)->count * TABLE_ITEM_SIZE(table)))
