#include "patterns/pattern.h"

const struct pattern late_post_pattern = {
    .id = "late_post",
    .title = "Late post",
    .meaning = "A rank could not access a window until its target called MPI_Win_post.",
    .advice = "Call MPI_Win_post as soon as the memory may be accessed, or use two buffers in turn.",
    .applies_to = MATCH_ACCESS,
    .measure = partner_inside,
};
