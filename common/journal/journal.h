/* A journal that is open for reading. Each process has a range of its ranks, and the ranges ascend. */
#pragma once

#include "common/journal/rank.h"

struct journal {
    struct definition_table table; /* of this process's ranks; the root's has those of all */
    struct traced_rank *ranks;
    uint32_t first, count;
    double rate; /* ticks per second of the common clock */
};

/* Both are collective, and fail on all processes or on none. */

/* Loads these ranks into an all-zero journal, whose table may have a start, and numbers the definitions.
 * `files` must outlive it. Free it either way. */
bool journal_load(struct journal *journal, const struct journal_files *files, uint32_t first, uint32_t end,
                  struct failure *failure);
/* Numbers the definitions that were added since. */
bool journal_unify(struct journal *journal, struct failure *failure);

/* As journal_load, but on this process alone, and without the numbers. */
void journal_load_alone(struct journal *journal, const struct journal_files *files, uint32_t first,
                        uint32_t end);
void journal_free(struct journal *journal);

/* The first rank of an equal share for each process, which ends where that of the next begins. */
static inline uint32_t first_rank_of(uint32_t process, uint32_t rank_count)
{
    return (uint32_t)(((uint64_t)process * rank_count + process_count() - 1) / process_count());
}
