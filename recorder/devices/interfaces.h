/* Between the module and each interface to a device. An interface exists only in a build with its headers. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* Once the interface's driver is loaded, and before work goes to it. Starts the recording of a program
 * without MPI, and sees to it that the driver is left alone from `exit` on. The flag is the interface's own.
 */
void interface_comes_into_use(atomic_bool *is_in_use);

struct loaded_file;

/* Redirects the library's functions, and returns whether that worked. */
bool opencl_attach(const struct loaded_file *library);

/* Each writes the work that has finished, and waits for none. After the last time, it does nothing. */
void opencl_collect_all(bool is_last);
void cuda_collect_all(bool is_last);

/* Why CUDA is not recorded although that was asked for, or NULL. */
const char *cuda_obstacle(void);
