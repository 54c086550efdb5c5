/* All that the MPI library declares. The build makes the wrappers from this. */
#pragma once

#include <mpi.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
