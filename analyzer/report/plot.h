/* A line plot as inline SVG, for a page from html_page.h. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "analyzer/phrases/phrases.h"

struct plot_axis {
    const char *title;
    bool logarithmic; /* values at or below 0 are then left out; a linear axis starts at 0 */
    struct phrase (*label)(double value); /* such as phrase_bytes */
};

struct plot_series {
    const char *name;
    const double *x, *y;
    size_t count;
};

/* Up to four series differ in colour and in dashes. The x axis is marked at the first one's points. */
void put_plot(FILE *out, struct plot_axis x, struct plot_axis y, const struct plot_series *series,
              size_t count);
