#pragma once

#include <stdbool.h>

/* The first thing that went wrong; all zeros when nothing did. */
struct failure {
    char text[512];
};

/* Keeps an earlier text. Returns false. */
bool failed(struct failure *failure, const char *format, ...) __attribute__((format(printf, 2, 3)));
