#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* Copies memory of this process that may be gone, and returns how many bytes were there. Safe in a signal
 * handler. The system call is direct, since a sanitizer would object to what is read. */
static inline size_t peek_memory(void *to, uintptr_t address, size_t size)
{
    static _Atomic pid_t process; /* a forked child records nothing */
    if (!process)
        process = getpid();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel checks the address
    const struct iovec local = {to, size}, remote = {(void *)address, size};
    const long count = syscall(SYS_process_vm_readv, (pid_t)process, &local, 1L, &remote, 1L, 0L);
    return count > 0 ? (size_t)count : 0;
}

/* 0 where there is no memory. */
static inline uintptr_t peek_word(uintptr_t address)
{
    uintptr_t word = 0;
    return peek_memory(&word, address, sizeof word) == sizeof word ? word : 0;
}
