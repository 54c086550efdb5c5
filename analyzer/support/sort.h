/* A stable merge sort by a 64-bit key. The analyzer's tables are a few sorted runs laid end to end, which
 * this sorts in as many linear passes; qsort would take neither that shortcut nor scratch files. It is inline
 * so that each use gets its own record size and key function. */
#pragma once

#include "analyzer/support/table.h"

#include <assert.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint64_t sort_key(const void *record, const void *context);

#define SORT(records, count, key, context) sort_records(records, count, sizeof *(records), key, context)

#define SORT_INLINE static inline __attribute__((always_inline))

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

/* The number of leading records whose key is less than `limit`. */
#define COUNT_BELOW(records, count, limit, key, context) \
    count_below(records, count, sizeof *(records), limit, key, context)

SORT_INLINE size_t count_below(const void *records, size_t count, size_t size, uint64_t limit, sort_key *key,
                               const void *context)
{
    return limit ? count_up_to(records, count, size, limit - 1, key, context) : 0;
}

/* The same, for questions that come nearly in order: `near` is an earlier answer. */
#define COUNT_BELOW_NEAR(records, count, limit, key, near) \
    count_below_near(records, count, sizeof *(records), limit, key, near)

SORT_INLINE size_t count_below_near(const void *records, size_t count, size_t size, uint64_t limit,
                                    sort_key *key, size_t near)
{
    const char *const all = records;
    size_t low = near < count ? near : count, high = low;
    for (size_t step = 1; high < count && key(all + high * size, NULL) < limit; step *= 4) {
        low = high + 1;
        high = step < count - high ? high + step : count;
    }
    for (size_t step = 1; low && key(all + (low - 1) * size, NULL) >= limit; step *= 4) {
        high = low - 1;
        low = step < low ? low - step : 0;
    }
    return low < high ? low + count_below(all + low * size, high - low, size, limit, key, NULL) : low;
}

#define CONTAINS(records, count, wanted, key) \
    (COUNT_UP_TO(records, count, wanted, key, NULL) > COUNT_BELOW(records, count, wanted, key, NULL))

/* Merges two neighbouring runs in place; `spare` has room for the first. A program repeats itself, so the
 * branch is well predicted. */
SORT_INLINE void merge_forwards(char *to, char *right, const char *end, char *spare, size_t size,
                                sort_key *key, const void *context)
{
    const char *left = memcpy(spare, to, (size_t)(right - to));
    const char *const left_end = left + (right - to);
    for (; left < left_end && right < end; to += size) {
        if (key(right, context) < key(left, context)) {
            memcpy(to, right, size);
            right += size;
        } else {
            memcpy(to, left, size);
            left += size;
        }
    }
    memcpy(to, left, (size_t)(left_end - left));
}

/* The same from the other end; `spare` has room for the second. */
SORT_INLINE void merge_backwards(char *first, char *left, char *to, char *spare, size_t size, sort_key *key,
                                 const void *context)
{
    const char *right = (char *)memcpy(spare, left, (size_t)(to - left)) + (to - left);
    while (left > first && right > spare) {
        to -= size;
        if (key(right - size, context) < key(left - size, context))
            memcpy(to, left -= size, size);
        else
            memcpy(to, right -= size, size);
    }
    memcpy(left, spare, (size_t)(right - spare));
}

SORT_INLINE void merge_runs(char *first, char *middle, char *end, byte_table *spare, size_t size,
                            sort_key *key, const void *context)
{
    /* What is already in place at either end stays there. */
    first +=
        size * count_up_to(first, (size_t)(middle - first) / size, size, key(middle, context), key, context);
    if (first == middle)
        return;
    end = middle + size * count_up_to(middle, (size_t)(end - middle) / size, size,
                                      key(middle - size, context) - 1, key, context);
    const bool forwards = middle - first <= end - middle;
    TABLE_RESERVE(spare, (size_t)(forwards ? middle - first : end - middle) + 1);
    assert(spare->at);
    if (forwards)
        merge_forwards(first, middle, end, spare->at, size, key, context);
    else
        merge_backwards(first, middle, end, spare->at, size, key, context);
}

/* Each run on the stack is over twice as long as the next, which bounds both the depth and the work. */
SORT_INLINE void sort_records(void *records, size_t count, size_t size, sort_key *key, const void *context)
{
    if (!records || count < 2)
        return;
    char *const end = (char *)records + count * size;
    char *starts[CHAR_BIT * sizeof(size_t) + 1];
    size_t depth = 0;
    byte_table spare = {0};
    for (char *at = records; at < end;) {
        starts[depth++] = at;
        for (uint64_t previous = 0; at < end && key(at, context) >= previous; at += size)
            previous = key(at, context);
        for (; depth > 1 &&
               (at == end || starts[depth - 1] - starts[depth - 2] <= 2 * (at - starts[depth - 1]));
             depth--)
            merge_runs(starts[depth - 2], starts[depth - 1], at, &spare, size, key, context);
    }
    TABLE_FREE(&spare);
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
