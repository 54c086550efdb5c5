#include "common/quantity.h"
#include "tests/unit/unit.h"

#include <math.h>

static const struct {
    const char *text;
    uint64_t bytes;
} sizes[] = {{"4096", 4096}, {"64M", 64ULL << 20}, {"1.5 GiB", 3ULL << 29}, {"200gb", 200ULL << 30}};

LOOP_TEST(sizes_are_powers_of_1024, LENGTH_OF(sizes))
{
    uint64_t bytes = 0;
    ck_assert(parse_size(sizes[iteration].text, &bytes));
    ck_assert_uint_eq(bytes, sizes[iteration].bytes);
}

static const char *const bad_sizes[] = {"", "0", "-1", "M", "12Q", "1M1", "nan", "99999999999999T"};

LOOP_TEST(bad_sizes_are_refused, LENGTH_OF(bad_sizes))
{
    uint64_t bytes;
    ck_assert_msg(!parse_size(bad_sizes[iteration], &bytes), "took '%s'", bad_sizes[iteration]);
}

static const char *const twenty_microseconds[] = {"20us",     "20 \u00b5s", "0.02ms",
                                                  "20000 ns", "0.00002",    "0.00002s"};

LOOP_TEST(times_take_small_units, LENGTH_OF(twenty_microseconds))
{
    double seconds = 0;
    ck_assert(parse_seconds(twenty_microseconds[iteration], &seconds));
    ck_assert_double_eq_tol(seconds, 20e-6, 1e-15);
}

TEST(windows_have_a_start_and_a_length)
{
    double start = 0, length = 0;
    ck_assert(parse_window("10m:0.5", &start, &length));
    ck_assert_double_eq(start, 600);
    ck_assert_double_eq(length, 0.5);
    ck_assert(parse_window("6h:", &start, &length));
    ck_assert_double_eq(start, 21600);
    ck_assert(isinf(length));
    ck_assert(!parse_window("1:x", &start, &length));
}
