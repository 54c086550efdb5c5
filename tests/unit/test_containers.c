#include "common/id_map.h"
#include "common/string_table.h"
#include "common/vector.h"
#include "recorder/survey/stretch_log.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

TEST(id_map_agrees_with_an_array_under_random_use)
{
    enum { KEYS = 500 };
    uint32_t model[KEYS];
    struct id_map map = {0};
    for (int key = 0; key < KEYS; key++)
        model[key] = ID_NONE;
    for (uint32_t step = 0; step < 20000; step++) {
        const uint64_t random = hash_mix(hash_mix(step)), key = random % KEYS;
        ck_assert_uint_eq(id_map_get(&map, key << 40), model[key]);
        if (random >> 63) {
            ck_assert(id_map_put(&map, key << 40, step));
            model[key] = step;
        } else {
            ck_assert_uint_eq(id_map_take(&map, key << 40), model[key]);
            model[key] = ID_NONE;
        }
    }
    id_map_free(&map);
}

TEST(string_table_numbers_equal_strings_alike)
{
    struct string_table table = {0};
    ck_assert_uint_eq(string_table_add(&table, "main"), 0);
    ck_assert_uint_eq(string_table_add(&table, ""), 1);
    ck_assert_uint_eq(string_table_add_bytes(&table, "main\0x", 6), 2);
    ck_assert_uint_eq(string_table_add_bytes(&table, "mainly", 4), 0);
    ck_assert_str_eq(string_table_text(&table, 0), "main");
    string_table_free(&table);
}

TEST(vector_is_unchanged_by_an_impossible_size)
{
    VECTOR(uint64_t) vector = {0};
    for (uint64_t i = 0; i < 100; i++)
        ck_assert(VECTOR_PUSH(&vector, i));
    ck_assert(!VECTOR_RESERVE(&vector, SIZE_MAX / 2));
    ck_assert_uint_eq(vector.count, 100);
    ck_assert_uint_eq(vector.at[99], 99);
    free(vector.at);
}

TEST(the_log_gives_the_length_of_the_stretch_around_a_time_while_it_has_it)
{
    enum { SHORTEST = 1 << SHORTEST_CLASS_BITS, APART = 10 * SHORTEST };
    static struct stretch_log log;
    ck_assert_uint_eq(stretch_log_find(&log, 5), SHORTEST);
    const uint64_t count = LOGGED_STRETCHES + 100;
    for (uint64_t i = 0; i < count; i++) {
        stretch_log_add(&log, i * APART, SHORTEST + i, i == 200);
        stretch_log_add(&log, i * APART + APART / 2, SHORTEST - 1, false);
    }
    ck_assert_uint_eq(stretch_log_find(&log, (uint64_t)99 * APART + 1), 0);
    ck_assert_uint_eq(stretch_log_find(&log, (uint64_t)100 * APART + 1), SHORTEST + 100);
    ck_assert_uint_eq(stretch_log_find(&log, (uint64_t)100 * APART + APART / 2 + 1), SHORTEST);
    ck_assert_uint_eq(stretch_log_find(&log, (uint64_t)200 * APART + 1), 0);
    ck_assert_uint_eq(stretch_log_find(&log, (count - 1) * APART), SHORTEST + count - 1);
}
