#include "patterns/pattern.h"

const struct pattern early_wait_pattern = {
    .id = "early_wait",
    .title = "Early wait",
    .meaning = "A rank stood in MPI_Win_wait until the last rank that accesses it called MPI_Win_complete.",
    .advice = "Finish the accesses earlier, or compute what needs no remote data before MPI_Win_wait.",
    .applies_to = MATCH_EXPOSURE,
    .measure = until_partner,
};
