/* Finds out whether every rank is traced, and gives all of them the same answer. A rank without Tarry would
 * take our messages for the program's. */
#pragma once

#include <stdbool.h>

/* Before MPI_Init. */
void agreement_announce(void);
/* After it. When it is false, that has been said. */
bool all_ranks_are_traced(void);
/* Before MPI_Finalize: a rank that gave up waiting still owes the late ones its vote. */
void agreement_finish(void);
