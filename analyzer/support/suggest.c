#include "analyzer/support/suggest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_WORD = 40 };

/* Insertions, deletions, replacements and swaps of neighbours each count one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            const size_t replace =
                cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
            cost[i][j] = MIN(replace, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[a_length][b_length];
}

size_t typing_distance(const char *typed, const char *candidate)
{
    const size_t distance =
        edit_distance(typed, strnlen(typed, LONGEST_WORD), candidate, strnlen(candidate, LONGEST_WORD));
    return strlen(typed) >= 3 && strstr(candidate, typed) ? MIN(distance, 1) : distance;
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    const size_t distance = typing_distance(suggestion->typed, candidate);
    if (distance <= 1 + strlen(candidate) / 5 && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
