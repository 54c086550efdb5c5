#pragma once

#include "analyzer/commands/commands.h"

/* Only the programs that link MPI have the real one. */
int run_guidelines(const struct arguments *arguments);
/* Returns the status. */
int refuse_single_rank(void);
