/* The ranks and the time that the report is about. Everything is replayed; only this part is counted. */
#pragma once

#include "analyzer/load/trace.h"

enum { MAX_BINS = 1024 };

struct selection {
    TABLE(bool) ranks;
    uint32_t rank_count;
    tick begin, end;       /* the wall, or the window inside it */
    tick from, to;         /* waits are cut to this, which without a window is all time */
    const char *rank_list; /* as the user gave it, or NULL */
    bool has_window;
    bool restricted;    /* by either */
    uint32_t bin_ranks; /* ranks in each entry of a by_bin list */
};

/* `ranks` is a list such as "0-3,8", or NULL; a `length` of 0 is the whole run. A failure goes to fail_later.
 */
bool selection_make(struct selection *selection, const struct trace *trace, const char *ranks, double start,
                    double length);
void selection_free(struct selection *selection);

/* How much of a rank's stretch of waiting counts. */
static inline tick selected_ticks(const struct selection *selection, uint32_t rank, tick from, tick to)
{
    return selection->ranks.at[rank] ? overlap(from, to, selection->from, selection->to) : 0;
}
