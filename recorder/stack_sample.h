#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The stack of another thread of this process, as callpath_capture numbers it, or CALLPATH_NONE. A system
 * call that the thread sleeps in is resumed. For one caller at a time. */
uint32_t sample_stack_of(pid_t thread_id);
