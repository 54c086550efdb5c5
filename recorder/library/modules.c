#include "recorder/module.h"

#include <stddef.h>

extern const struct recorder_module mpi_module, counters_module, profile_module, regions_module,
    openmp_module;

/* Hooks run in this order: an MPI call ends before the regions around it, and a profile takes over a thread's
 * records before any region is entered. */
const struct recorder_module *const modules[] = {&mpi_module,     &counters_module, &profile_module,
                                                 &regions_module, &openmp_module,   NULL};
