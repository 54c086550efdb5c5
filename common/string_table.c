#include "common/string_table.h"

#include <stdlib.h>
#include <string.h>

static uint64_t hash_bytes(const unsigned char *bytes, size_t length)
{
    uint64_t hash = length;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, length - at < sizeof word ? length - at : sizeof word);
        hash = hash_mix(hash ^ word);
    }
    return hash;
}

/* Strings whose hashes collide take the following keys. For a new string, `key` is left at a free one. */
static uint32_t find(const struct string_table *table, const void *bytes, size_t length, uint64_t *key)
{
    *key = hash_bytes(bytes, length);
    for (uint32_t id; (id = id_map_get(&table->by_hash, *key)) != ID_NONE; ++*key) {
        const struct table_string *known = &table->strings.at[id];
        if (known->length == length && (!length || memcmp(known->bytes, bytes, length) == 0))
            return id;
    }
    return ID_NONE;
}

uint32_t string_table_find_bytes(const struct string_table *table, const void *bytes, size_t length)
{
    return find(table, bytes, length, &(uint64_t){0});
}

uint32_t string_table_add_bytes(struct string_table *table, const void *bytes, size_t length)
{
    uint64_t key;
    const uint32_t known = find(table, bytes, length, &key);
    if (known != ID_NONE)
        return known;

    const uint32_t id = (uint32_t)table->strings.count;
    char *copy = calloc(length + 1, 1);
    if (!copy || !VECTOR_RESERVE(&table->strings, table->strings.count + 1) ||
        !id_map_put(&table->by_hash, key, id)) {
        free(copy);
        return ID_NONE;
    }
    if (length)
        memcpy(copy, bytes, length);
    table->strings.at[table->strings.count++] = (struct table_string){copy, length};
    return id;
}

uint32_t string_table_add(struct string_table *table, const char *text)
{
    return string_table_add_bytes(table, text, strlen(text));
}

void string_table_free(struct string_table *table)
{
    for (size_t i = 0; i < table->strings.count; i++)
        free(table->strings.at[i].bytes);
    free(table->strings.at);
    id_map_free(&table->by_hash);
    *table = (struct string_table){0};
}
