#include "analyzer/support/pool.h"

#include "analyzer/support/allocate.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct pooled {
    struct pooled *previous;
    max_align_t content[];
};

void *pool_allocate(struct pool *pool, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(struct pooled), &bytes))
        bytes = PTRDIFF_MAX;
    struct pooled *block = allocate(1, bytes);
    block->previous = pool->last;
    pool->last = block;
    return block->content;
}

const char *pool_text(struct pool *pool, const char *text)
{
    const size_t size = strlen(text) + 1;
    return memcpy(pool_allocate(pool, size, 1), text, size);
}

void pool_free(struct pool *pool)
{
    while (pool->last) {
        struct pooled *block = pool->last;
        pool->last = block->previous;
        free(block);
    }
}
