#include "analyzer/support/table.h"

#include "analyzer/support/memory_limit.h"
#include "analyzer/support/parallel.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SMALLEST_MAPPING = 256 << 10, HUGE_PAGE = 2 << 20 };

void abort_for_memory(void)
{
    abort_analysis("out of memory: analyze on more nodes, or pass --memory SIZE to use scratch files");
}

/* Sizes come from capacities, so one capacity must always give one size. */
static size_t mapping_size(size_t bytes)
{
    const size_t unit = bytes < HUGE_PAGE ? SMALLEST_MAPPING : HUGE_PAGE;
    return (bytes + unit - 1) / unit * unit;
}

static void *resize_mapping(void *old, size_t old_size, size_t size)
{
    if (memory_limit_active())
        return scratch_mapping_resize(old, size);
    void *memory = old ? mremap(old, old_size, size, MREMAP_MAYMOVE)
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require_memory(memory != MAP_FAILED);
    /* Faults on small pages would cost more than filling them. */
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

void table_grow(void *address_of_items, size_t *capacity, size_t wanted, size_t item_size)
{
    char *items;
    memcpy(&items, address_of_items, sizeof items);
    const size_t old_bytes = *capacity * item_size;
    const size_t larger = wanted > *capacity * 2 ? wanted : *capacity * 2;
    size_t bytes;
    require_memory(!__builtin_mul_overflow(larger, item_size, &bytes));

    char *grown;
    if (bytes < SMALLEST_MAPPING) {
        grown = realloc(items, bytes);
        require_memory(grown != NULL);
        if (grown)
            memset(grown + old_bytes, 0, bytes - old_bytes);
    } else if (old_bytes < SMALLEST_MAPPING) {
        grown = resize_mapping(NULL, 0, mapping_size(bytes));
        if (items)
            memcpy(grown, items, old_bytes);
        free(items);
    } else {
        grown = resize_mapping(items, mapping_size(old_bytes), mapping_size(bytes));
    }
    memcpy(address_of_items, &grown, sizeof grown);
    *capacity = larger;
}

void table_release(void *address_of_items, size_t *capacity, size_t item_size)
{
    char *items;
    memcpy(&items, address_of_items, sizeof items);
    if (*capacity * item_size < SMALLEST_MAPPING)
        free(items);
    else if (memory_limit_active())
        scratch_mapping_release(items);
    else
        munmap(items, mapping_size(*capacity * item_size));
    memset(address_of_items, 0, sizeof items);
    *capacity = 0;
}
