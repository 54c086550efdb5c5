/* A stable merge sort by a 64-bit key. The analyzer's tables are a few sorted runs laid end to end, which
 * this sorts in as many linear passes; qsort would take neither that shortcut nor scratch files. It is inline
 * so that each use gets its own record size and key function. */
#pragma once

#include "analyzer/support/table.h"

#include <stdint.h>
#include <string.h>

typedef uint64_t sort_key(const void *record, const void *context);

#define SORT(records, count, key, context) sort_records(records, count, sizeof *(records), key, context)

#define SORT_INLINE static inline __attribute__((always_inline))

SORT_INLINE const char *sorted_run_end(const char *at, const char *end, size_t size, sort_key *key,
                                       const void *context)
{
    for (uint64_t previous = 0; at < end; at += size) {
        const uint64_t current = key(at, context);
        if (current < previous)
            break;
        previous = current;
    }
    return at;
}

/* Merges each pair of neighbouring runs, and returns the number of pairs. */
SORT_INLINE size_t merge_runs(const char *from, const char *end, char *to, size_t size, sort_key *key,
                              const void *context)
{
    size_t pairs = 0;
    for (; from < end; pairs++) {
        const char *const middle = sorted_run_end(from, end, size, key, context);
        const char *const stop = sorted_run_end(middle, end, size, key, context);
        const char *right = middle;
        for (; from < middle && right < stop; to += size) {
            const char **smaller = key(right, context) < key(from, context) ? &right : &from;
            memcpy(to, *smaller, size);
            *smaller += size;
        }
        const size_t rest = (size_t)(from < middle ? middle - from : stop - right);
        memcpy(to, from < middle ? from : right, rest);
        to += rest;
        from = stop;
    }
    return pairs;
}

SORT_INLINE void sort_records(void *records, size_t count, size_t size, sort_key *key, const void *context)
{
    const size_t bytes = count * size;
    char *from = records;
    if (count < 2 || sorted_run_end(from, from + bytes, size, key, context) == from + bytes)
        return;
    TABLE(char) spare = {0};
    TABLE_RESERVE(&spare, bytes);
    char *to = spare.at;
    for (size_t pairs = 2; pairs > 1;) {
        pairs = merge_runs(from, from + bytes, to, size, key, context);
        char *const merged = to;
        to = from;
        from = merged;
    }
    if (from != records)
        memcpy(records, from, bytes);
    TABLE_FREE(&spare);
}

/* The number of leading records whose key is at most `limit`. */
#define COUNT_UP_TO(records, count, limit, key, context) \
    count_up_to(records, count, sizeof *(records), limit, key, context)

SORT_INLINE size_t count_up_to(const void *records, size_t count, size_t size, uint64_t limit, sort_key *key,
                               const void *context)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (key((const char *)records + middle * size, context) <= limit)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Keys for records that begin with their key. */
static inline uint64_t leading_u32(const void *record, const void *context)
{
    (void)context;
    return *(const uint32_t *)record;
}

static inline uint64_t leading_u64(const void *record, const void *context)
{
    (void)context;
    return *(const uint64_t *)record;
}
