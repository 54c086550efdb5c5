#include "patterns/pattern.h"

const struct pattern late_sender_pattern = {
    .id = "late_sender",
    .title = "Late sender",
    .meaning = "A rank waited for a message that had not been sent yet.",
    .advice = "Send earlier, give the sender less work before the send, or post MPI_Irecv and compute until "
              "the data is needed.",
    .applies_to = MATCH_RECEIVE,
    .measure = until_partner,
};
