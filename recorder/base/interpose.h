/* For the functions that the recorder exports in place of another library's. */
#pragma once

#include <dlfcn.h>
#include <stdatomic.h>

#define EXPORTED __attribute__((visibility("default")))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* Other models may allocate on a thread's first access, which a signal handler must not. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

typedef void (*any_function)(void);

/* The C library's function of this name, or that of a tool behind us. A sanitizer calls it while it sets
 * itself up. */
__attribute__((no_sanitize("thread"))) static inline any_function next_in_libc(_Atomic any_function *kept,
                                                                               const char *name)
{
    any_function next = *(any_function *)kept;
    if (!next)
        *(any_function *)kept = next = (any_function)dlsym(RTLD_NEXT, name);
    return next;
}
