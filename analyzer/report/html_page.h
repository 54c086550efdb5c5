/* The frame of a self-contained page, with the style that document.h and plot.h need. */
#pragma once

#include <stdio.h>

void html_begin(FILE *out, const char *title);
void html_end(FILE *out);
