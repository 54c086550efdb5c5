#include "patterns/pattern.h"

const struct pattern wait_at_collective_io_pattern = {
    .id = "wait_at_collective_io",
    .title = "Wait at collective I/O",
    .meaning = "Ranks waited in a collective file call for the last one to arrive.",
    .advice = "Spread the work before the call evenly, keep files open, or use the non-blocking "
              "MPI_File_i*_all calls.",
    .applies_to = MATCH_FILE,
    .measure = until_last_if_synchronized,
};
