/* Ways of using one-sided communication that cost time. docs/one-sided.md has the definitions. */
#pragma once

#include <string.h>

#define FLAWS(X)                                  \
    X(NO_PROGRESS, no_progress)                   \
    X(HOT_TARGET, hot_target)                     \
    X(SHARED_COUNTER, shared_counter)             \
    X(EXCLUSIVE_READ, exclusive_read)             \
    X(SPIN_LOCK, spin_lock)                       \
    X(REMOTE_SPIN, remote_spin)                   \
    X(FLUSH_EACH_OPERATION, flush_each_operation) \
    X(EMPTY_FLUSHES, empty_flushes)               \
    X(TINY_OPERATIONS, tiny_operations)           \
    X(NEEDLESS_FENCE, needless_fence)             \
    X(MANY_WINDOWS, many_windows)

#define FLAW_ID(id, name) FLAW_##id,
enum flaw { NO_FLAW, FLAWS(FLAW_ID) FLAW_COUNT };
#undef FLAW_ID

/* As in report.json. */
static inline const char *flaw_name(enum flaw flaw)
{
#define FLAW_NAME(id, name) #name,
    static const char *const names[] = {"", FLAWS(FLAW_NAME)};
#undef FLAW_NAME
    return names[flaw];
}

/* NO_FLAW for an unknown name. */
static inline enum flaw flaw_named(const char *name)
{
    enum flaw flaw = FLAW_COUNT - 1;
    while (flaw != NO_FLAW && strcmp(flaw_name(flaw), name) != 0)
        flaw--;
    return flaw;
}
