#include "patterns/pattern.h"

const struct pattern early_transfer_pattern = {
    .id = "early_transfer",
    .title = "Early transfer",
    .meaning = "A put, get or accumulate blocked until its target called MPI_Win_post.",
    .advice = "Call MPI_Win_post earlier on the target, or do local work before the transfer.",
    .applies_to = MATCH_TRANSFER,
    .measure = partner_inside,
};
