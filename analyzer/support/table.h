/* The analyzer's growing array. Large ones are mappings, which move to scratch files under a memory limit.
 * A lack of memory ends the analysis with a message. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty table. `at` moves when the table grows. */
#define TABLE(type)             \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
    }

// NOLINTNEXTLINE(bugprone-sizeof-expression): the items may be pointers
#define TABLE_ITEM_SIZE(table) sizeof(__typeof__(*(table)->at))
#define TABLE_RESERVE(table, wanted)                                                      \
    (__builtin_expect((wanted) > (table)->capacity, 0)                                    \
         ? table_grow(&(table)->at, &(table)->capacity, (wanted), TABLE_ITEM_SIZE(table)) \
         : (void)0)
/* The value must not be read from this same table's new slot. */
#define TABLE_PUSH(table, ...)                                                              \
    (TABLE_RESERVE(table, (table)->count + 1), (table)->at[(table)->count] = (__VA_ARGS__), \
     (void)(table)->count++)
/* Replaces the content with `length` items of zeros. */
#define TABLE_ZEROS(table, length) \
    (TABLE_FREE(table), TABLE_RESERVE(table, (size_t)(length) + 1), (void)((table)->count = (length)))
#define TABLE_FREE(table) \
    (table_release(&(table)->at, &(table)->capacity, TABLE_ITEM_SIZE(table)), (void)((table)->count = 0))
#define TABLE_LAST(table) (&(table)->at[(table)->count - 1])
/* The table must not grow inside the loop. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator
#define TABLE_EACH(item, table) \
    for (__typeof__(*(table)->at) *item = (table)->at; item && item < (table)->at + (table)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

typedef TABLE(char) byte_table;
typedef TABLE(uint32_t) id_table;

/* New room is zeros. */
void table_grow(void *address_of_items, size_t *capacity, size_t wanted, size_t item_size);
void table_release(void *address_of_items, size_t *capacity, size_t item_size);

/* Appends `size` bytes for the caller to fill. */
static inline void *table_room(byte_table *table, size_t size)
{
    TABLE_RESERVE(table, table->count + size);
    table->count += size;
    return table->at + (table->count - size);
}

_Noreturn void abort_for_memory(void);

/* Ends the analysis if a container of common/ ran out of memory. */
static inline void require_memory(int allocated)
{
    if (!allocated)
        abort_for_memory();
}
