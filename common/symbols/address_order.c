#include "common/symbols/address_order.h"

#include "common/min_max.h"

#include <stdlib.h>
#include <string.h>

static uint64_t address_at(const void *items, size_t item_size, size_t index)
{
    return *(const uint64_t *)((const char *)items + index * item_size);
}

int compare_addresses(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Functions lie close together, so one pass into as many buckets as items leaves qsort a few at a time. */
void sort_by_address(void *items, size_t count, size_t item_size, item_order *order)
{
    if (count < 2)
        return;
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = min_u64(low, address_at(items, item_size, i));
        high = max_u64(high, address_at(items, item_size, i));
    }
    unsigned shift = 0;
    while ((high - low) >> shift >= count)
        shift++;
    size_t *ends = calloc(count + 1, sizeof *ends);
    char *copy = malloc(count * item_size), *sorted = items;
    if (ends && copy) {
        memcpy(copy, items, count * item_size);
        for (size_t i = 0; i < count; i++)
            ends[((address_at(copy, item_size, i) - low) >> shift) + 1]++;
        for (size_t bucket = 1; bucket < count; bucket++)
            ends[bucket] += ends[bucket - 1];
        for (size_t i = 0; i < count; i++)
            memcpy(sorted + ends[(address_at(copy, item_size, i) - low) >> shift]++ * item_size,
                   copy + i * item_size, item_size);
        for (size_t bucket = 0, start = 0; bucket < count; start = ends[bucket++])
            if (ends[bucket] - start > 1)
                qsort(sorted + start * item_size, ends[bucket] - start, item_size, order);
    } else {
        qsort(items, count, item_size, order);
    }
    free(copy);
    free(ends);
}

size_t count_up_to_address(const void *items, size_t count, size_t item_size, uint64_t address)
{
    size_t after = 0;
    while (after < count) {
        const size_t middle = after + (count - after) / 2;
        if (address_at(items, item_size, middle) <= address)
            after = middle + 1;
        else
            count = middle;
    }
    return after;
}
