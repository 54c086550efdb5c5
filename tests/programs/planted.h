/* Runs the scenarios of a planted-delay program on 4 ranks. Each is a function, so that the report's call
 * paths tell them apart. */
#pragma once

#include "tests/programs/program.h"

enum { DELAY_MS = 200 };

static int rank;

static inline void delay_on(int late_rank)
{
    if (rank == late_rank)
        sleep_ms(DELAY_MS);
}

static inline void run_scenarios(void (*const *scenarios)(void), size_t count)
{
    rank = world_rank();
    REQUIRE(world_size() == 4);
    for (size_t i = 0; i < count; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        scenarios[i]();
    }
    MPI_Barrier(MPI_COMM_WORLD);
}
