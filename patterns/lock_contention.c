#include "patterns/pattern.h"

const struct pattern lock_contention_pattern = {
    .id = "lock_contention",
    .title = "Lock contention",
    .meaning = "A rank waited for a window lock that another rank held.",
    .advice =
        "Hold locks briefly, use shared locks with atomic operations, or spread the data over more targets.",
    .caused_by_concurrent_work = true,
    .applies_to = MATCH_LOCK_EPOCH,
    .measure = partner_inside,
};
