#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The stack of another thread of this process, as callpath_capture numbers it, or CALLPATH_NONE. No system
 * call of that thread is interrupted. For one caller at a time. */
uint32_t sample_stack_of(pid_t thread_id);
