#pragma once

#include <stdint.h>

static inline uint64_t min_u64(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

static inline uint64_t max_u64(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}
