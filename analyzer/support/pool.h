/* Allocations that are freed together. A lack of memory ends the program with a message. */
#pragma once

#include <stddef.h>

/* All zeros is empty. */
struct pool {
    struct pooled *last;
};

/* Zeroed, and never NULL. */
void *pool_allocate(struct pool *pool, size_t count, size_t size) __attribute__((returns_nonnull));
const char *pool_text(struct pool *pool, const char *text) __attribute__((returns_nonnull));
void pool_free(struct pool *pool);
