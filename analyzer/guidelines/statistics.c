#include "analyzer/guidelines/statistics.h"

#include "analyzer/support/allocate.h"

#include <math.h>
#include <stdlib.h>

#define Z_95 1.96

static int by_value(const void *one, const void *other)
{
    const double a = *(const double *)one;
    const double b = *(const double *)other;
    return (a > b) - (a < b);
}

static int by_value_pointed_to(const void *one, const void *other)
{
    return by_value(*(double *const *)one, *(double *const *)other);
}

void sort_rising(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
}

struct median median_of(const double *sorted, size_t count)
{
    /* The number of values below the true median is binomial, with a deviation of sqrt(count) / 2. */
    const double rank = floor(((double)count + 1 - Z_95 * sqrt((double)count)) / 2);
    const size_t outside = rank > 1 ? (size_t)rank - 1 : 0;
    return (struct median){sorted[outside], (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
                           sorted[count - 1 - outside]};
}

/* Moves `*at` past the values that equal `value`, and counts them. */
static double take_equal(const double *sorted, size_t count, size_t *at, double value)
{
    const size_t first = *at;
    while (*at < count && !(sorted[*at] > value))
        ++*at;
    return (double)(*at - first);
}

double rank_sum_p(const double *one, size_t one_count, const double *other, size_t other_count)
{
    if (!one_count || !other_count)
        return 1;
    double wins = 0; /* pairs in which `one` is larger; a tie is half */
    double ties = 0;
    for (size_t i = 0, j = 0; i < one_count || j < other_count;) {
        const double value = fmin(i < one_count ? one[i] : INFINITY, j < other_count ? other[j] : INFINITY);
        const double below = (double)j;
        const double ours = take_equal(one, one_count, &i, value);
        const double theirs = take_equal(other, other_count, &j, value);
        wins += ours * (below + theirs / 2);
        ties += pow(ours + theirs, 3) - (ours + theirs);
    }
    const double pairs = (double)one_count * (double)other_count;
    const double all = (double)(one_count + other_count);
    const double variance = pairs / 12 * (all + 1 - ties / (all * (all - 1)));
    return variance > 0 ? erfc((wins - pairs / 2 - 0.5) / sqrt(2 * variance)) / 2 : 1;
}

void correct_for_many_tests(double *p, size_t count)
{
    double **order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = &p[i];
    qsort(order, count, sizeof *order, by_value_pointed_to);
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, fmin(1, *order[i] * (double)(count - i)));
        *order[i] = largest;
    }
    free(order);
}
