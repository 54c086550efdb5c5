/* Records the marks of tarry.h and the calls of functions built with -finstrument-functions. */
#pragma once

#include "recorder/thread.h"

/* Records the Enter of each region that the calling thread opened while it was not recorded: before MPI_Init,
 * or in a pause. The caller has claimed the thread. */
void regions_catch_up(struct thread *thread, uint64_t time);
