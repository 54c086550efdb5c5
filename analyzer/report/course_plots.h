/* The course of a run as two charts: by cause, and by late rank. */
#pragma once

#include "analyzer/model/result.h"

#include <stdio.h>

enum { PLOTTED_LINES = 4 };

/* The causes go by their numbers, from 1. */
void put_course_plots(FILE *out, const struct saved_result *result);
