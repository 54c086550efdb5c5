/* What a recording's files tell without an analysis. */
#pragma once

#include "analyzer/jobs/search.h"
#include "common/failure.h"

#include <stdint.h>
#include <time.h>

struct recording_state {
    uint64_t changed; /* nanoseconds since 1970 */
    bool is_running;
    struct failure out_of_reach; /* why some of it cannot be read from here */
};

struct recording_state recording_state_of(const struct recording *recording);

static inline uint64_t nanoseconds_in(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}
