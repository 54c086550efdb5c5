/* Sizes and times as users type them. Each parser is false for bad text, and ignores the locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* "4096", "64M", "1.5 GiB", "200gb": K, M, G and T are powers of 1024. Zero is refused. */
bool parse_size(const char *text, uint64_t *bytes);
/* "30", "0.5", "90s", "10m", "6h". */
bool parse_seconds(const char *text, double *seconds);
/* "START:LENGTH", each as for parse_seconds. No LENGTH means to the end, and gives infinity. */
bool parse_window(const char *text, double *start, double *length);
/* Takes the next "N" or "N-M" from a list such as "0-3,8", and moves `*list` past it. */
bool next_rank_range(const char **list, uint32_t *first, uint32_t *last);
