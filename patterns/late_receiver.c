#include "patterns/pattern.h"

const struct pattern late_receiver_pattern = {
    .id = "late_receiver",
    .title = "Late receiver",
    .meaning = "A send could not finish until the receiver asked for the message.",
    .advice = "Post the receive earlier with MPI_Irecv, or send with MPI_Isend and compute before waiting.",
    .applies_to = MATCH_SEND,
    .measure = partner_inside,
};
