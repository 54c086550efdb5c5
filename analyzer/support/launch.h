/* What the environment tells of the launcher that started this process. */
#pragma once

#include "common/mpi_builds.h"

#include <stdbool.h>

struct launch {
    long rank, size; /* 0 and 1 without a launcher; the size is 0 where it is not told */
    /* What it can start, best first, as find_mpi_builds takes them. The unused ones are "". */
    char families[4][MPI_BUILD_NAME_SIZE];
};

struct launch launch_find(void);
/* A launcher lets each of its processes start MPI once, and ends the job at a second try. True the first time
 * that this is asked, by any program that the launched process runs. */
bool launch_claim_mpi(void);
