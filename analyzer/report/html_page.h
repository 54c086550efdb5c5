/* The frame of a self-contained page, with the style that document.h and plot.h need. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Only a page that `is_served` may make requests, and only of its server. */
void html_begin(FILE *out, bool is_served, const char *title);
void html_end(FILE *out);
