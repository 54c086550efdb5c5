#include "patterns/pattern.h"

const struct pattern omp_lock_contention_pattern = {
    .id = "omp_lock_contention",
    .title = "OpenMP lock contention",
    .meaning = "A thread waited for a lock or a critical section that another thread held.",
    .advice = "Do less while holding it, give separate data separate locks, or use a reduction or an atomic.",
    .between_threads = true,
    .caused_by_awaited_call = true,
    .applies_to = MATCH_MUTEX,
    .measure = until_partner,
};
