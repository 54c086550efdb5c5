/* What the kernel tells about the threads of this process. */
#pragma once

#include "recorder/callpath/frame_rule.h"

#include <stddef.h>
#include <sys/types.h>

/* As read_small_file, in the thread's folder of /proc. */
bool read_task_file(pid_t thread_id, const char *name, char *text, size_t room);

struct blocked_task {
    long system_call; /* -1 in a page fault */
    uint64_t first_argument;
    struct frame_registers registers;
};

/* False when the thread runs, is ready to, or is gone. */
bool read_blocked_task(pid_t thread_id, struct blocked_task *task);

/* The first two advance by the kernel's ticks. */
enum task_clock { TASK_USER_AND_SYSTEM, TASK_USER, TASK_SCHEDULED };

/* The kernel's encoding, which pthread_getcpuclockid knows only for a pthread_t. */
static inline clockid_t task_clock_id(pid_t thread_id, enum task_clock clock)
{
    enum { OF_THREAD = 4, KIND_BITS = 3 };
    return (clockid_t)(~(unsigned)thread_id << KIND_BITS | OF_THREAD | clock);
}

/* False when the thread is gone. */
bool read_task_clock(pid_t thread_id, enum task_clock clock, uint64_t *nanoseconds);
