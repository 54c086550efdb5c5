/* Which OpenMP and MPI libraries the process has loaded. This part needs no OMPT. */
#pragma once

#include <stdbool.h>

/* Whether the program, or a library other than Tarry, is linked with MPI. */
bool process_links_mpi(void);
/* At the end of a recording: says so if the program may have run OpenMP threads that Tarry could not see. */
void warn_of_unseen_threads(void);
