/* The analyzer's own containers: tables, with and without scratch files, sorting, and sums. */
#include "analyzer/support/memory_limit.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"
#include "analyzer/support/sparse_sums.h"
#include "tests/unit/unit.h"

struct keyed {
    uint32_t key, order;
};

typedef TABLE(uint64_t) numbers;

static void fill_and_check(size_t count)
{
    numbers table = {0};
    for (size_t i = 0; i < count; i++)
        TABLE_PUSH(&table, hash_mix(i));
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += table.at[i] != hash_mix(i);
    TABLE_ZEROS(&table, count);
    TABLE_EACH (number, &table)
        wrong += *number != 0;
    ck_assert_uint_eq(wrong, 0);
    TABLE_FREE(&table);
}

TEST(a_table_keeps_its_items_as_it_becomes_a_mapping)
{
    fill_and_check(1000000);
}

TEST(a_table_keeps_its_items_in_scratch_files)
{
    ck_assert(memory_limit_start(UINT64_C(1) << 40, "."));
    fill_and_check(1000000);
    memory_limit_stop();
}

TEST(a_limit_below_the_program_itself_is_refused)
{
    ck_assert(!memory_limit_start(1 << 20, "."));
    capture_stderr();
    ck_assert(!none_failed());
    ck_assert_ptr_nonnull(strstr(captured_stderr(), "--memory must be at least"));
}

/* Random keys with many ties, a few long runs, and a falling sequence. */
LOOP_TEST(sorting_is_stable, 3)
{
    enum { COUNT = 5000 };
    static struct keyed records[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        const uint32_t keys[] = {hash_mix(i) % 50, i % 1700, COUNT - i};
        records[i] = (struct keyed){keys[iteration], i};
    }
    SORT(records, COUNT, leading_u32, NULL);
    uint64_t orders = records[0].order;
    for (size_t i = 1; i < COUNT; i++) {
        ck_assert(id_pair(records[i - 1].key, records[i - 1].order) <
                  id_pair(records[i].key, records[i].order));
        orders += records[i].order;
    }
    ck_assert_uint_eq(orders, (uint64_t)COUNT * (COUNT - 1) / 2);
}

TEST(sparse_sums_go_by_row_and_column)
{
    struct sparse_sums sums = {0};
    sums_add(&sums, 7, 3, whole_ticks(10), 1);
    sums_add(&sums, 2, 0, fractional_ticks(0.25), 1);
    sums_add(&sums, 7, 1, whole_ticks(UINT64_C(1) << 62), 1);
    sums_add(&sums, 7, 3, whole_ticks(5), 2);
    sums_gather(&sums);
    const struct sums_row row = sums_find_row(&sums, 7);
    ck_assert(row.sum == whole_ticks((UINT64_C(1) << 62) + 15));
    ck_assert_uint_eq(row.count, 4);
    ck_assert_uint_eq(cell_column(row.cells), 1);
    ck_assert_double_eq(ticks_in(sums_find_row(&sums, 2).sum), 0.25);
    ck_assert_uint_eq(sums_find_row(&sums, 5).count, 0);
    sums_free(&sums);
}
