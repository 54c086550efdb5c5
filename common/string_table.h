/* Gives equal byte strings one number, counting from 0. All zeros is an empty table. */
#pragma once

#include "common/id_map.h"
#include "common/vector.h"

struct table_string {
    char *bytes; /* owned by the table, followed by a NUL, and never moved */
    size_t length;
};

struct string_table {
    VECTOR(struct table_string) strings;
    struct id_map by_hash;
};

/* Both copy their argument, and return ID_NONE when memory ran out. */
uint32_t string_table_add(struct string_table *table, const char *text);
uint32_t string_table_add_bytes(struct string_table *table, const void *bytes, size_t length);

/* ID_NONE when it is not there. */
uint32_t string_table_find_bytes(const struct string_table *table, const void *bytes, size_t length);

static inline const char *string_table_text(const struct string_table *table, uint32_t id)
{
    return table->strings.at[id].bytes;
}

void string_table_free(struct string_table *table);
