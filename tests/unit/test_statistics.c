#include "analyzer/guidelines/measure.h"
#include "analyzer/guidelines/verdicts.h"
#include "analyzer/model/queries.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

TEST(samples_that_do_not_overlap)
{
    /* U = 25, with mean 12.5 and variance 25 * 11 / 12: z = 12 / 4.7871 = 2.5067. */
    const double high[] = {6, 7, 8, 9, 10}, low[] = {1, 2, 3, 4, 5};
    ck_assert_double_eq_tol(rank_sum_p(high, 5, low, 5), 0.0060929, 1e-6);
    /* The other way round, z = -13 / 4.7871. */
    ck_assert_double_eq_tol(rank_sum_p(low, 5, high, 5), 0.9966923, 1e-6);
}

TEST(ties_count_half_and_lower_the_variance)
{
    /* U = 2 + 3.5 + 3.5 + 5 = 14, with mean 10. Groups of 3 and 3 ties give a variance of
     * 20 / 12 * (10 - 48 / 72) = 15.556: z = 3.5 / 3.9441 = 0.8874. */
    const double one[] = {2, 3, 3, 5}, other[] = {1, 2, 2, 3, 4};
    ck_assert_double_eq_tol(rank_sum_p(one, 4, other, 5), 0.1874286, 1e-6);
}

TEST(equal_or_empty_samples_show_nothing)
{
    const double same[] = {3, 3, 3};
    ck_assert_double_eq(rank_sum_p(same, 3, same, 3), 1);
    ck_assert_double_eq(rank_sum_p(same, 3, same, 0), 1);
}

TEST(holm_multiplies_by_the_tests_left_and_never_falls)
{
    double p[] = {0.01, 0.04, 0.03, 0.005, 0.9};
    const double corrected[] = {0.04, 0.09, 0.09, 0.025, 0.9};
    correct_for_many_tests(p, LENGTH_OF(p));
    for (size_t i = 0; i < LENGTH_OF(p); i++)
        ck_assert_double_eq_tol(p[i], corrected[i], 1e-12);
    double large[] = {0.7, 0.6};
    correct_for_many_tests(large, 2);
    ck_assert(large[0] == 1 && large[1] == 1);
}

/* Of the values 1 to `count`. The bounds are the widest ranks that leave a binomial tail under 2.5%. */
static const struct {
    size_t count;
    struct median median;
} medians[] = {{1, {1, 1, 1}}, {5, {1, 3, 5}}, {10, {2, 5.5, 9}}, {20, {6, 10.5, 15}}, {100, {40, 50.5, 61}}};

LOOP_TEST(a_median_has_its_interval, LENGTH_OF(medians))
{
    double values[100];
    const size_t count = medians[iteration].count;
    for (size_t i = 0; i < count; i++)
        values[i] = (double)(count - i);
    sort_rising(values, count);
    const struct median median = median_of(values, count);
    ck_assert_double_eq(median.low, medians[iteration].median.low);
    ck_assert_double_eq(median.value, medians[iteration].median.value);
    ck_assert_double_eq(median.high, medians[iteration].median.high);
}

/* The rival's times rise from 100 in steps of `step`; the subject's are `shift` longer. */
static const struct {
    double step, shift;
    size_t repetitions, checks;
    const char *verdict;
} verdicts[] = {
    {0.1, 20, 20, 1000, "violated"}, /* both agree */
    {0.1, 5, 20, 1, "holds"},        /* significant, but small */
    {20, 50, 20, 1, "undecided"},    /* large, but not significant */
    {4, 30, 20, 1, "violated"},      /* significant alone, */
    {4, 30, 20, 1000, "undecided"},  /* but not among many */
    {0.1, -20, 20, 1, "holds"},      /* the test is one-sided */
    {0.1, 20, 10, 1, "undecided"},   /* the budget ended */
};

LOOP_TEST(a_violation_needs_both_the_test_and_the_effect, LENGTH_OF(verdicts))
{
    double subject[ENOUGH_REPETITIONS], rival[ENOUGH_REPETITIONS];
    for (size_t i = 0; i < ENOUGH_REPETITIONS; i++) {
        rival[i] = 100 + verdicts[iteration].step * (double)i;
        subject[i] = rival[i] + verdicts[iteration].shift;
    }
    struct checks checks = {.span_limit = 1000};
    for (size_t i = 0; i < verdicts[iteration].checks; i++)
        checks_add_self(&checks, (struct subject){0, 2, 8});
    checks.all.at->seconds[SUBJECT] = subject;
    checks.all.at->seconds[RIVAL] = rival;
    checks.all.at->repetitions = verdicts[iteration].repetitions;
    struct pool pool = {0};
    struct saved_guidelines result = {0};
    add_verdicts(&pool, &result, &checks, 1.1);
    ck_assert_str_eq(result.checks.at->verdict, verdicts[iteration].verdict);
    ck_assert_uint_eq(result.violations.count, text_is(result.checks.at->verdict, "violated"));
    pool_free(&pool);
    free(checks.all.at);
}
