/* The statistics behind a verdict. */
#pragma once

#include <stddef.h>

/* A median, and the values between which the true one lies with about 95% confidence. */
struct median {
    double low, value, high;
};

void sort_rising(double *values, size_t count);

/* Of at least one sorted value. It assumes nothing about their distribution. */
struct median median_of(const double *sorted, size_t count);

/* The one-sided Wilcoxon rank-sum test of two sorted samples: the chance that `one` ranks this far above
 * `other` when both have one distribution. A normal approximation, corrected for ties and continuity. */
double rank_sum_p(const double *one, size_t one_count, const double *other, size_t other_count);

/* Holm's correction, in place: each p becomes the chance of any false finding among all `count` tests. */
void correct_for_many_tests(double *p, size_t count);
