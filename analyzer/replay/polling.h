/* Loops of failed polls, or of reads, that end in success. docs/patterns.md has the rule. */
#pragma once

#include "analyzer/replay/replay.h"

/* How many failed polls the recorder folded into an owned call; 0 if it stands for itself. */
uint32_t failed_polls_in(const struct trace *trace, uint32_t call);

/* Turns each loop that waited into its blocking form: first the computation in its gaps, and then one call,
 * which takes the rest of the time and holds the wait. The failed polls stay, with no length. */
void join_polling_loops(struct trace *trace, struct replay *replay);
