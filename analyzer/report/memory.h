/* Small allocations that end the program with a message when memory runs out. Release both with free(). */
#pragma once

#include <stddef.h>

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
