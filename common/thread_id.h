#pragma once

#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's id of the calling thread. glibc has gettid only from 2.30 on. */
static inline pid_t own_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}
