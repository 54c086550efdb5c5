#include "recorder/callpath/python_traceback.h"

#include "common/symbols/source_frames.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The text is ASCII, with \xe9, \u4e2d and \U0001f600 for the rest. */
static const char *kept_unescaped(struct python_reader *reader, char *text)
{
    char *out = text;
    for (const char *in = text; *in;) {
        const size_t digits = in[0] != '\\' ? 0 : in[1] == 'x' ? 2 : in[1] == 'u' ? 4 : in[1] == 'U' ? 8 : 0;
        if (!digits || strspn(in + 2, "0123456789abcdef") < digits) {
            *out++ = *in++;
            continue;
        }
        char number[9] = {0};
        memcpy(number, in + 2, digits);
        out = put_utf8(out, strtoul(number, NULL, 16) & 0x1fffff);
        in += 2 + digits;
    }
    *out = '\0';
    return kept_text(&reader->strings, text);
}

/* A line reads:  File "/home/solver.py", line 42 in solve */
void python_parse_traceback(struct python_reader *reader, char *text)
{
    static const char before_file[] = "  File \"", before_line[] = "\", line ", before_function[] = " in ";
    for (char *row; (row = strsep(&text, "\n"));) {
        char *line = strstr(row, before_line);
        char *function = line ? strstr(line, before_function) : NULL;
        if (!function || strncmp(row, before_file, strlen(before_file)) != 0)
            continue;
        *line = '\0';
        const struct script_frame frame = {kept_unescaped(reader, function + strlen(before_function)),
                                           kept_unescaped(reader, row + strlen(before_file)),
                                           (uint32_t)strtoul(line + strlen(before_line), NULL, 10)};
        if (!frame.function || !frame.file || !VECTOR_PUSH(&reader->frames, frame))
            return;
    }
}

void python_read_traceback(struct python_reader *reader, traceback_writer *write_traceback,
                           void *thread_state)
{
    const int descriptor = memfd_create("tarry-traceback", MFD_CLOEXEC);
    if (descriptor < 0)
        return;
    write_traceback(descriptor, thread_state);
    const off_t size = lseek(descriptor, 0, SEEK_CUR);
    char *text = size > 0 ? calloc((size_t)size + 1, 1) : NULL;
    if (text && pread(descriptor, text, (size_t)size, 0) == size)
        python_parse_traceback(reader, text);
    free(text);
    close(descriptor);
}
