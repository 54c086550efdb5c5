#include "patterns/pattern.h"

const struct pattern omp_idle_threads_pattern = {
    .id = "omp_idle_threads",
    .title = "Idle threads",
    .meaning = "Worker threads had nothing to do, while the master ran serial code or sat in MPI.",
    .advice = "Run the serial code in parallel too, or use more ranks with fewer threads each.",
    .between_threads = true,
    .caused_by_concurrent_work = true,
    .applies_to = MATCH_IDLE,
    .measure = until_partner,
};
