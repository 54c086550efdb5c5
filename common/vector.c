#include "common/vector.h"

#include <stdlib.h>
#include <string.h>

bool vector_grow(void *address_of_items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t larger = *capacity ? *capacity * 2 : 8;
    if (larger < wanted)
        larger = wanted;
    void *items;
    memcpy(&items, address_of_items, sizeof items);
    items = reallocarray(items, larger, item_size);
    if (!items)
        return false;
    memcpy(address_of_items, &items, sizeof items);
    *capacity = larger;
    return true;
}

bool bytes_append(byte_vector *vector, const void *bytes, size_t size)
{
    if (!VECTOR_RESERVE(vector, vector->count + size + 1))
        return false;
    if (size)
        memcpy(vector->at + vector->count, bytes, size);
    vector->count += size;
    return true;
}
