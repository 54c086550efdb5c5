/* Cuts a series into level or straight pieces: by least squares for each number of pieces, of which a
 * penalized likelihood chooses one. The noise is what the pieces leave, so spikes count against a cut. */
#include "analyzer/findings/series.h"

#include <math.h>

/* In units of twice the log-likelihood. */
#define CUT_PENALTY 18.0
#define SLOPE_PENALTY 8.0
/* The noise is taken to be at least this share of the range, or a change within a period would need a piece
 * of its own. */
#define LEAST_NOISE 0.1
#define NOTABLE_CHANGE 0.05 /* of the time */
#define NOTABLE_RATIO 1.5
#define NOTABLE_PIECE 0.01 /* of the run: the change, times the length of the shorter side */

enum { SHORTEST_PIECE = 3, SHORTEST_SLOPE = 8, RECURRING_PIECES = 5 };

struct cutting {
    size_t pieces, starts[MOST_PIECES + 1]; /* the last start is the end */
    double squares;
    size_t slopes;
};

struct fit fit_values(const struct series *series, size_t first, size_t end)
{
    const double count = (double)(end - first);
    double sum = 0, squares = 0, moment = 0;
    for (size_t i = first; i < end; i++) {
        sum += series->at[i];
        squares += series->at[i] * series->at[i];
        moment += series->at[i] * ((double)(i - first) - (count - 1) / 2);
    }
    const double around_mean = fmax(squares - sum * sum / count, 0);
    const double of_slope = count > 1 ? 12 * moment * moment / (count * (count * count - 1)) : 0;
    return (struct fit){sum / count, around_mean, fmax(around_mean - of_slope, 0)};
}

bool differ_notably(double one, double other)
{
    return fabs(one - other) >= NOTABLE_CHANGE && fmax(one, other) >= NOTABLE_RATIO * fmin(one, other);
}

size_t shortest_piece(size_t dependent)
{
    return 2 * dependent > SHORTEST_PIECE ? 2 * dependent : SHORTEST_PIECE;
}

/* `slope_cost` is the squares that a slope must save. */
static struct cutting extended(struct cutting cutting, const struct series *series, size_t end,
                               double slope_cost)
{
    const size_t first = cutting.starts[cutting.pieces];
    const struct fit fit = fit_values(series, first, end);
    const bool slopes = end - first >= SHORTEST_SLOPE && fit.around_mean - fit.around_line > slope_cost;
    cutting.starts[++cutting.pieces] = end;
    cutting.squares += slopes ? fit.around_line : fit.around_mean;
    cutting.slopes += slopes;
    return cutting;
}

static struct cutting best_cutting(const struct series *series, size_t dependent, double least_variance)
{
    const size_t count = series->count, shortest = shortest_piece(dependent);
    const double slope_cost = SLOPE_PENALTY * least_variance * (double)dependent;
    /* By the end of the last piece, for the number of pieces at hand. */
    struct cutting to[LONGEST_SERIES + 1] = {0}, best = {0};
    double best_score = INFINITY;
    for (size_t pieces = 1; pieces <= MOST_PIECES && pieces * shortest <= count; pieces++) {
        for (size_t end = count; end >= pieces * shortest; end--) {
            double least = INFINITY;
            const size_t last_start = pieces == 1 ? 0 : end - shortest;
            for (size_t start = (pieces - 1) * shortest; start <= last_start; start++) {
                const struct cutting tried = extended(to[start], series, end, slope_cost);
                const double cost = tried.squares + slope_cost * (double)tried.slopes;
                if (cost < least - 1e-9 * least_variance) {
                    least = cost;
                    to[end] = tried;
                }
            }
        }
        const double score =
            (double)count / (double)dependent * log(to[count].squares / (double)count + least_variance) +
            CUT_PENALTY * (double)pieces + SLOPE_PENALTY * (double)to[count].slopes;
        if (score < best_score) {
            best_score = score;
            best = to[count];
        }
    }
    return best;
}

void find_change_points(const struct series *series, size_t dependent, double *jumps)
{
    double low = INFINITY, high = 0;
    for (size_t i = 0; i < series->count; i++) {
        low = fmin(low, series->at[i]);
        high = fmax(high, series->at[i]);
    }
    if (!series->count || !differ_notably(low, high))
        return;
    const struct cutting cutting = best_cutting(series, dependent, pow(LEAST_NOISE * (high - low), 2));
    double means[MOST_PIECES];
    /* What comes and goes again and again is periodic, and no change of the run. */
    bool recurs = cutting.pieces >= RECURRING_PIECES;
    for (size_t i = 0; i < cutting.pieces; i++) {
        means[i] = fit_values(series, cutting.starts[i], cutting.starts[i + 1]).mean;
        recurs &= i < 2 || (means[i] > means[i - 1]) != (means[i - 1] > means[i - 2]);
    }
    for (size_t i = 1; !recurs && i < cutting.pieces; i++) {
        const size_t start = cutting.starts[i];
        const double jump = fabs(means[i] - means[i - 1]),
                     shorter = fmin((double)(start - cutting.starts[i - 1]),
                                    (double)(cutting.starts[i + 1] - start));
        if (differ_notably(means[i - 1], means[i]) && jump * shorter >= NOTABLE_PIECE * (double)series->count)
            jumps[start] = fmax(jumps[start], jump);
    }
}
