#include "patterns/pattern.h"

const struct pattern wait_at_probe_pattern = {
    .id = "wait_at_probe",
    .title = "Wait at probe",
    .meaning = "A rank probed for a message that had not been sent yet.",
    .advice = "Send earlier or give the sender less work; MPI_Iprobe lets the receiver work meanwhile.",
    .applies_to = MATCH_PROBE,
    .measure = until_partner,
};
