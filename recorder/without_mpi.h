/* The one-rank recording of a program that has OpenMP or a device, and no MPI. */
#pragma once

#include <stdbool.h>

/* Before each parallel region or use of a device. The first call starts the recording, if this is such a
 * program. */
void record_without_mpi(void);

/* At MPI_Init. Ends such a recording, and returns whether there was one: a process is recorded only once. */
bool end_recording_without_mpi(void);
