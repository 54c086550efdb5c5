#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

/* Reads the start of a file, such as one of /proc, as text. False, and "", when there is none. */
static inline bool read_small_file(const char *path, char *text, size_t room)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, room - 1);
    text[length > 0 ? length : 0] = '\0';
    if (descriptor >= 0)
        close(descriptor);
    return length > 0;
}
