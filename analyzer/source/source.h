/* Where definitions and events come from: an OTF2 archive or a journal. Both give the same for the same run.
 *
 *     source_open, weigh, take_ranks, then for each owned location: open_location, read until 0; close
 *
 * Failures go to fail_later. */
#pragma once

#include "analyzer/source/definitions.h"
#include "common/totals.h"

#include <limits.h>

enum source_damage { SOURCE_WHOLE, DAMAGED_EVENT_FILE, DAMAGED_DEFINITION_FILE, DAMAGED_JOURNAL };

struct source {
    const struct source_format *format;
    struct definitions *definitions; /* whole after take_ranks */
    uint32_t rank_count;
    char path[PATH_MAX]; /* of the anchor, or of the journal's folder */

    /* Of the open location, so far. */
    uint64_t events; /* as OTF2 counts them */
    uint64_t latest_plausible_time;
    enum source_damage damage;
    char fault[96];                     /* which file, and what is wrong with it */
    const struct thread_totals *totals; /* for EVENT_TOTALS */
};

struct source_format {
    /* Adds about the bytes of OTF2 that some of the locations take to their ranks; together, the processes do
     * all. */
    void (*weigh)(struct source *source, uint64_t *by_rank);
    /* Collective. The ranges ascend with the processes. */
    bool (*take_ranks)(struct source *source, uint32_t first, uint32_t end);
    void (*open_location)(struct source *source, uint32_t location);
    /* The next events, which last until the next call. */
    size_t (*read)(struct source *source, struct event **events);
    /* Collective, and may be NULL. Whether files were moved away while they were read, so that it is worth
     * starting over. */
    bool (*has_moved)(struct source *source);
    void (*close)(struct source *source);
};

/* Collective. `trace` is an anchor file, a journal's folder, or the folder that holds either. NULL when it
 * failed here. */
struct source *source_open(const char *trace, struct definitions *definitions);
/* Collective. Whether `trace` means a journal, and no archive. `folder` becomes `trace` without the usual
 * name of an anchor or a journal at its end. */
bool source_is_journal(const char *trace, char folder[PATH_MAX]);

/* For source_open. */
struct source *archive_open(const char *trace, struct definitions *definitions);
struct source *journal_open(const char *folder, struct definitions *definitions);
