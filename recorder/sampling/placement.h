/* What explains a lack of cores, as properties of the rank. For the sampler's thread. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

void placement_start(void);
/* Also lets the calling thread run there, so that it takes no more from one core than from the others. */
void placement_add_thread(pid_t thread_id);
/* `busy_threads` is the mean number that ran or were ready to. */
void placement_finish(double busy_threads);
