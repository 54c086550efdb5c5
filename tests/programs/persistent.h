/* INIT(Name, ...) makes a persistent collective, by the name that the library has for it. */
#pragma once

#include <mpi.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#ifdef OMPI_HAVE_MPI_EXT_PCOLLREQ
#define INIT(name, ...) MPIX_##name##_init(__VA_ARGS__)
#else
#define INIT(name, ...) MPI_##name##_init(__VA_ARGS__)
#endif
