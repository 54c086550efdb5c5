#include "patterns/pattern.h"

const struct pattern omp_wait_at_barrier_pattern = {
    .id = "omp_wait_at_barrier",
    .title = "Wait at OpenMP barrier",
    .meaning =
        "Threads stood at a barrier, or at the end of a parallel loop or region, until the last one came.",
    .advice = "Spread the work evenly over the threads, as with schedule(dynamic), or drop the barrier with "
              "nowait.",
    .between_threads = true,
    .applies_to = MATCH_TEAM_BARRIER,
    .measure = until_partner,
};
