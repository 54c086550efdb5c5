/* The threads that a driver starts for itself. On a CPU they run the kernels, which streams account for, so
 * they are not sampled as the program's. */
#pragma once

#include "common/id_map.h"

#include <sys/types.h>

/* These bracket a call that sets a driver up: threads that appear meanwhile are taken for the driver's. The
 * second frees what the first returned. Both keep errno. */
struct id_map driver_threads_before(void);
void driver_threads_after(struct id_map *before);

bool is_driver_thread(pid_t thread_id);
