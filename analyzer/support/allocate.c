#include "analyzer/support/allocate.h"

#include "analyzer/support/parallel.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        abort_analysis("out of memory");
    return memory;
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    const int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0)
        abort_analysis("out of memory");
    return text;
}

void text_buffer_open(struct text_buffer *buffer)
{
    buffer->stream = open_memstream(&buffer->text, &buffer->size);
    if (!buffer->stream)
        abort_analysis("out of memory");
}

char *text_buffer_close(struct text_buffer *buffer)
{
    if (ferror(buffer->stream) || fclose(buffer->stream) != 0)
        abort_analysis("out of memory");
    return buffer->text;
}
