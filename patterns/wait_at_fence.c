#include "patterns/pattern.h"

const struct pattern wait_at_fence_pattern = {
    .id = "wait_at_fence",
    .title = "Wait at fence",
    .meaning = "Ranks stood in MPI_Win_fence until the last member of the window arrived.",
    .advice = "If each rank exchanges data with only a few others, synchronize just those with MPI_Win_post, "
              "start, complete and wait; otherwise spread the work evenly.",
    .applies_to = MATCH_FENCE,
    .measure = until_last_if_synchronized,
};
