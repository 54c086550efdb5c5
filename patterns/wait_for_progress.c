#include "patterns/pattern.h"

/* The gaps of a transfer that needs several rounds are laid end to end. */
static struct wait_interval measure(const struct match *match)
{
    struct wait_interval waiting = partner_inside(match);
    if (found(waiting))
        waiting.from = waiting.to - match->outside;
    return waiting;
}

const struct pattern wait_for_progress_pattern = {
    .id = "wait_for_progress",
    .title = "Wait for progress",
    .meaning = "A one-sided access stalled until its target next called MPI.",
    .advice = "Turn on the MPI library's asynchronous progress, use MPI_Win_allocate, or let the target call "
              "MPI more often.",
    .caused_by_concurrent_work = true,
    .applies_to = MATCH_PROGRESS,
    .measure = measure,
};
