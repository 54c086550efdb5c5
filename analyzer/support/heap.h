/* A binary heap in an array that the caller provides, with the largest key first. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct heap_entry {
    uint64_t key;
    union {
        uint64_t whole; /* the smaller comes first, where keys are equal */
        double real;
    };
};

static inline bool heap_precedes(struct heap_entry one, struct heap_entry other)
{
    return one.key != other.key ? one.key > other.key : one.whole < other.whole;
}

/* `count` is that before the change, here and below. */
static inline void heap_push(struct heap_entry *heap, size_t count, struct heap_entry entry)
{
    size_t at = count;
    for (; at && heap_precedes(entry, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

static inline struct heap_entry heap_pop(struct heap_entry *heap, size_t count)
{
    const struct heap_entry first = heap[0], last = heap[--count];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap_precedes(heap[child + 1], heap[child]);
        if (!heap_precedes(heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}
