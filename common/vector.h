/* A growing array that reports a lack of memory, since the recorder must outlive one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* All zeros is an empty vector. `at` moves when the vector grows; release it with free(). */
#define VECTOR(type)            \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
    }

/* Both are false, and change nothing, when memory ran out. */
#define VECTOR_RESERVE(vector, wanted) \
    ((wanted) <= (vector)->capacity || \
     vector_grow(&(vector)->at, &(vector)->capacity, (wanted), sizeof *(vector)->at))
#define VECTOR_PUSH(vector, ...) \
    (VECTOR_RESERVE(vector, (vector)->count + 1) && ((vector)->at[(vector)->count++] = (__VA_ARGS__), true))

bool vector_grow(void *address_of_items, size_t *capacity, size_t wanted, size_t item_size);

typedef VECTOR(unsigned char) byte_vector;

/* False, and no change, when memory ran out. */
bool bytes_append(byte_vector *vector, const void *bytes, size_t size);
