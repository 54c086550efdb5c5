/* Tests that assume no distribution of the noise. */
#include "analyzer/findings/series.h"

#include <math.h>
#include <stdint.h>

/* Standard deviations of Kendall's score. */
#define FOR_A_TREND 3.5
#define BESIDE_A_JUMP 3.0
#define TIE 1e-4 /* of the time */

enum { SHUFFLES = 1000, NEAR = 3 };

struct kendall {
    double score, variance;
};

static void add_pairs(struct kendall *sums, const struct series *series, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        for (size_t j = i + 1; j < end; j++)
            sums->score += (series->at[j] > series->at[i] + TIE) - (series->at[j] < series->at[i] - TIE);
    const double count = (double)(end - first);
    sums->variance += count * (count - 1) * (2 * count + 5) / 18;
}

int gradual_trend(const struct series *series)
{
    const size_t count = series->count;
    struct kendall whole = {0}, sides = {0};
    add_pairs(&whole, series, 0, count);
    if (count < 2 || fabs(whole.score) < FOR_A_TREND * sqrt(whole.variance))
        return 0;
    const int sign = whole.score > 0 ? 1 : -1;
    size_t jump = 1;
    double around_jump = INFINITY;
    for (size_t i = 1; i < count; i++) {
        const double squares =
            fit_values(series, 0, i).around_mean + fit_values(series, i, count).around_mean;
        if (squares < around_jump) {
            around_jump = squares;
            jump = i;
        }
    }
    /* A curve may be nearer to a jump than to a line, but it goes on rising on either side. */
    add_pairs(&sides, series, 0, jump);
    add_pairs(&sides, series, jump, count);
    return fit_values(series, 0, count).around_line <= around_jump ||
                   sign * sides.score >= BESIDE_A_JUMP * sqrt(sides.variance)
               ? sign
               : 0;
}

static double near_distances(const struct series *distances, const size_t *order, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t lag = 1; lag <= NEAR && i + lag < count; lag++)
            sum += distances[order[i]].at[order[i + lag]] / (double)lag;
    return sum;
}

/* A permutation test, whose fixed seed gives the same verdict every time. */
bool neighbours_are_alike(const struct series *distances, size_t count)
{
    size_t order[LONGEST_SERIES];
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    const double observed = near_distances(distances, order, count);
    uint64_t state = 1;
    for (int round = 0; round < SHUFFLES; round++) {
        for (size_t left = count; left > 1; left--) {
            state = state * 6364136223846793005U + 1;
            const size_t chosen = (state >> 33) % left, moved = order[chosen];
            order[chosen] = order[left - 1];
            order[left - 1] = moved;
        }
        if (near_distances(distances, order, count) <= observed + TIE)
            return false;
    }
    return true;
}
