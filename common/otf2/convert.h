/* Turns a journal into an OTF2 archive: at MPI_Finalize, and later on request. */
#pragma once

#include "common/journal/journal.h"

struct conversion {
    const struct journal_files *files;
    const char *archive; /* a folder; what it holds of an earlier attempt is removed */
    bool compress;
};

/* Collective; each process converts a range of the ranks. The journal is only read. When it fails, it does so
 * on all processes, and leaves no archive. `whole` becomes false if part of the journal is damaged or
 * missing. */
bool journal_convert(const struct conversion *conversion, bool *whole, struct failure *failure);
