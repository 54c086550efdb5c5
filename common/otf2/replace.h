/* Puts an archive in the place of a journal. The job and any number of `tarry recover` may try that at once,
 * or be killed at it, on a file system without locks.
 *
 * Each converts into a folder of its own, and renames that to `archive` in the journal's folder. Only one
 * such rename succeeds, and what it brings is whole. From there anyone may move the three parts up, the
 * anchor last. The journal goes only after that, and only if all of it could be read. */
#pragma once

#include "common/otf2/convert.h"

enum replacement {
    REPLACEMENT_FAILED,
    REPLACEMENT_WHOLE,    /* so the caller may remove the journal */
    REPLACEMENT_PARTIAL,  /* some of the journal is damaged or missing */
    REPLACEMENT_BY_OTHER, /* another process came first */
};

/* Collective, and so is `is_still_valid`, which may be NULL: it is asked last thing before the archive
 * counts. `conversion->archive` is the recording's folder. */
enum replacement journal_replace(const struct conversion *conversion, bool (*is_still_valid)(void *context),
                                 void *context, struct failure *failure);

/* For one process. Finishes a replacement that another has decided, and returns whether the folder has its
 * archive. */
bool replacement_finish(const char *folder);
/* Removes the journal's folder if a whole archive has replaced it. */
void replacement_remove_journal(const char *folder);

/* As journal_convert, but the archive appears whole or not at all, and never in the place of another. */
bool journal_export(const struct conversion *conversion, bool *whole, struct failure *failure);
