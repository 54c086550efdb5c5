/* The latest stretches between calls. A survey has few of its samples in bursts, and the analyzer places the
 * others by the lengths of their stretches. The surveyed thread writes, and the sampler reads. */
#pragma once

#include "common/samples.h"
#include "common/survey.h"
#include "recorder/thread.h"

enum { LOGGED_STRETCHES = 1 << 14 }; /* enough from one look of the sampler to the next */

struct stretch_log {
    uint64_t count;
    struct logged_stretch {
        uint64_t from;
        uint32_t ticks;
        uint32_t has_polls;
    } at[LOGGED_STRETCHES];
};

/* Those of the shortest class are left out. */
ALWAYS_INLINE void stretch_log_add(struct stretch_log *log, uint64_t from, uint64_t ticks, bool has_polls)
{
    if (!(ticks >> SHORTEST_CLASS_BITS))
        return;
    struct logged_stretch *stretch = &log->at[log->count % LOGGED_STRETCHES];
    PUBLISH(stretch->from, from);
    PUBLISH(stretch->ticks, ticks < LONGEST_KNOWN_STRETCH ? (uint32_t)ticks : LONGEST_KNOWN_STRETCH);
    PUBLISH(stretch->has_polls, has_polls);
    PUBLISH(log->count, log->count + 1);
}

/* The `stretch` of a sample, whose time must lie before the end of the last call. */
uint32_t stretch_log_find(const struct stretch_log *log, uint64_t time);
