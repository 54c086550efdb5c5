/* Finds out whether every rank is traced, and gives all of them the same answer. A rank without Tarry would
 * take our messages for the program's. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* Makes a communicator of just these two ranks, in this order. Both call it. */
typedef MPI_Comm pair_maker(int lower, int higher);

/* Before each call that may set MPI up. */
void agreement_announce(void);
/* After it. When it is false, that has been said. `all` holds every rank. Unless `make_pair` is NULL, it
 * serves only where the launcher cannot tell, since the ranks' threads need not all have come here with the
 * same one. */
bool all_ranks_are_traced(MPI_Comm all, MPI_Group world, pair_maker *make_pair);
/* Before MPI is finalized: a rank that gave up waiting still owes the late ones its vote. */
void agreement_finish(void);
