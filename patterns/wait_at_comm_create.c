#include "patterns/pattern.h"

const struct pattern wait_at_comm_create_pattern = {
    .id = "wait_at_comm_create",
    .title = "Wait at communicator creation",
    .meaning = "Ranks waited for the last member in order to make a communicator.",
    .advice = "Make communicators once and keep them, or use MPI_Comm_idup.",
    .applies_to = MATCH_COMM_CREATE,
    .measure = until_last,
};
