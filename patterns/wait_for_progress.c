#include "patterns/pattern.h"

static struct wait_interval measure(const struct match *match)
{
    return inside(match, &match->progress);
}

const struct pattern wait_for_progress_pattern = {
    .id = "wait_for_progress",
    .title = "Wait for progress",
    .meaning = "A one-sided access stalled until its target next called MPI.",
    .advice = "Turn on the MPI library's asynchronous progress, use MPI_Win_allocate, or let the target call "
              "MPI more often.",
    .caused_by_concurrent_work = true,
    .applies_to = MATCH_LOCK_EPOCH,
    .measure = measure,
};
