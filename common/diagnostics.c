#include "common/diagnostics.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void say(const char *format, ...)
{
    const int saved_errno = errno;
    char line[4096] = "tarry: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);

    /* Paths and names from a trace must not reach the terminal as escape codes. */
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ' && line[length] != '\n')
            line[length] = '?';
    line[length++] = '\n';
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
        continue;
    errno = saved_errno;
}
