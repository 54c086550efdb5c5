/* Numbers, names and sets of ranks in words. A phrase is returned by value, so that
 * `phrase_seconds(x).text` can stand in a list of arguments; it lives until that statement ends. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct phrase {
    char text[512]; /* longer text is cut */
};

struct phrase phrase(const char *format, ...) __attribute__((format(printf, 1, 2)));
void phrase_append(struct phrase *phrase, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct phrase phrase_seconds(double seconds); /* "1.90 s", "41.0 ms" */
struct phrase phrase_percent(double share);   /* "23%", "0.4%" */
struct phrase phrase_number(double count);    /* "18,000" */
struct phrase phrase_bytes(double bytes);     /* "1.50 MiB" */
/* "1 rank", "32,768 ranks" */
struct phrase phrase_count(double count, const char *noun);
/* The seconds and the percent of a change, with its sign. */
struct phrase phrase_seconds_change(double seconds);
struct phrase phrase_percent_change(double share);

/* A long C++ name loses its template arguments and parameters. */
struct phrase phrase_function(const char *name);
/* Quoted, if a shell needs that. */
struct phrase phrase_shell_word(const char *word);

/* Collects rising rank numbers into "0-3, 8, 10-11". All zeros is empty. */
struct rank_ranges {
    struct phrase closed;
    size_t first, last; /* of the open range */
    size_t count, ranges, listed;
};
void rank_ranges_add(struct rank_ranges *ranges, size_t rank);
/* "rank 2", "ranks 0-3, 8", or "ranks 0, 2, 4, 6 and 60 more". */
struct phrase phrase_ranges(const struct rank_ranges *ranges);
