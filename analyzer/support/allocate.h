/* Small allocations that end the program with a message when memory runs out. Release them with free(). */
#pragma once

#include <stdio.h>

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* A stream that writes to memory. It must not move while it is open. */
struct text_buffer {
    FILE *stream;
    char *text;
    size_t size;
};

void text_buffer_open(struct text_buffer *buffer);
/* Returns `text`, which is followed by a NUL. */
char *text_buffer_close(struct text_buffer *buffer) __attribute__((returns_nonnull));
