/* Turns a journal into an OTF2 archive: at MPI_Finalize, and for what a killed or running job left. */
#pragma once

#include "common/parallel/processes.h"

enum { MAX_JOURNAL_FOLDERS = 3 };

struct conversion {
    const char *folders[MAX_JOURNAL_FOLDERS]; /* searched in order for each rank's files; NULL is skipped */
    const char *archive;                      /* a folder; what it holds of an earlier attempt is removed */
    uint32_t rank_count;
    bool compress;
};

/* Collective; each process converts a range of the ranks. The journal is only read. When it fails, it does so
 * on all processes, and leaves no archive. `whole` becomes false if part of the journal is damaged or
 * missing. */
bool journal_convert(const struct conversion *conversion, bool *whole, struct failure *failure);

/* The first rank of a process's range, which ends where that of the next process begins. */
static inline uint32_t first_rank_of(uint32_t process, uint32_t rank_count)
{
    return (uint32_t)(((uint64_t)process * rank_count + process_count() - 1) / process_count());
}
