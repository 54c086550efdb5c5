#include "patterns/pattern.h"

static struct wait_interval measure(const struct match *match)
{
    return match->overtaken ? until_partner(match) : (struct wait_interval){0};
}

const struct pattern wrong_order_pattern = {
    .id = "wrong_order",
    .parent = &late_sender_pattern,
    .title = "Messages in the wrong order",
    .meaning = "A rank waited for one message while another, sent earlier, was there to be received.",
    .advice = "Receive in the order of arrival, with MPI_ANY_SOURCE or MPI_Waitany.",
    .applies_to = MATCH_RECEIVE,
    .measure = measure,
};
