#include "patterns/pattern.h"

const struct pattern wait_at_neighbor_collective_pattern = {
    .id = "wait_at_neighbor_collective",
    .title = "Wait at neighbourhood collective",
    .meaning = "A rank waited in a neighbourhood collective for one of its neighbours to arrive.",
    .advice =
        "Even out the work between neighbours, or overlap the exchange with work using MPI_Ineighbor_*.",
    .applies_to = MATCH_NEIGHBOR,
    .measure = until_partner,
};
