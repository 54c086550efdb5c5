#include "recorder/survey/stretch_log.h"

uint32_t stretch_log_find(const struct stretch_log *log, uint64_t time)
{
    const uint64_t count = __atomic_load_n(&log->count, __ATOMIC_ACQUIRE);
    const uint64_t oldest = count > LOGGED_STRETCHES ? count - LOGGED_STRETCHES : 0;
    uint64_t after = oldest;
    for (uint64_t end = count; after < end;) {
        const uint64_t middle = after + (end - after) / 2;
        if (PEEK(log->at[middle % LOGGED_STRETCHES].from) <= time)
            after = middle + 1;
        else
            end = middle;
    }
    if (after == oldest)
        return oldest ? 0 : 1 << SHORTEST_CLASS_BITS;
    const struct logged_stretch *stretch = &log->at[(after - 1) % LOGGED_STRETCHES];
    const uint32_t ticks = PEEK(stretch->ticks);
    if (ticks != LONGEST_KNOWN_STRETCH && time - PEEK(stretch->from) > ticks)
        return 1 << SHORTEST_CLASS_BITS;
    /* Polls divide it into parts of unknown lengths. */
    return PEEK(stretch->has_polls) ? 0 : ticks;
}
