#pragma once

#include <stdbool.h>

/* Whether the process has another MPI library than the one that Tarry was built for; says so if it does. */
bool found_other_mpi(void);
