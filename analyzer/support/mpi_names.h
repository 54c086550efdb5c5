#pragma once

#include <stdbool.h>
#include <strings.h>

/* In any case, as Fortran's bindings have it; with the libraries' own extensions. */
static inline bool is_mpi_name(const char *function)
{
    return strncasecmp(function, "MPI_", 4) == 0 || strncasecmp(function, "MPIX_", 5) == 0;
}
