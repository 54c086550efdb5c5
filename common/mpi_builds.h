/* The parts of an installation that belong to one MPI library have its family and version in their names, as
 * in libtarry-mpich-4.2.so and tarry-openmpi-5.0. */
#pragma once

#include <stddef.h>

#define RECORDER_PREFIX "libtarry-"
#define RECORDER_SUFFIX ".so"
#define ANALYZER_PREFIX "tarry-"

enum { MAX_MPI_BUILDS = 32, MPI_BUILD_NAME_SIZE = 64 };

struct mpi_builds {
    size_t count;
    char names[MAX_MPI_BUILDS][MPI_BUILD_NAME_SIZE]; /* the newest of a family first */
};

/* `start` is a family, or one with the first parts of a version, or "" for all. */
struct mpi_builds find_mpi_builds(const char *folder, const char *prefix, const char *start,
                                  const char *suffix);

/* Names the analyzer to use under a launcher. */
#define MPI_VARIABLE "TARRY_MPI"
