/* Tests on a short series of shares of the time. They know nothing of results. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { LONGEST_SERIES = 64, MOST_PIECES = 6 };

struct series {
    double at[LONGEST_SERIES];
    size_t count;
};

/* change_points.c. Of the values first..end, without the last: their mean, and the squares that are left
 * around it and around their straight line. */
struct fit {
    double mean, around_mean, around_line;
};

struct fit fit_values(const struct series *series, size_t first, size_t end);
/* Whether two levels differ by enough to tell of, both as shares of the time and beside each other. */
bool differ_notably(double one, double other);
/* The fewest values in a piece, where `dependent` neighbours count as one observation. */
size_t shortest_piece(size_t dependent);
/* Raises `jumps[i]` to the size of the change, where a new piece begins with value i. */
void find_change_points(const struct series *series, size_t dependent, double *jumps);

/* trend_tests.c. For independent values: 1 if they rise beyond chance and not in one jump, -1 if they fall
 * so, and otherwise 0. */
int gradual_trend(const struct series *series);
/* Whether observations that are near in time are more alike than chance allows. `distances` has a series for
 * each, with its distance to all. */
bool neighbours_are_alike(const struct series *distances, size_t count);
