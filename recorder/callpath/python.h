/* The Python frames of the calling thread. The interpreter is found at run time, so any CPython 3.9 or later
 * will do, and none is needed. */
#pragma once

#include "common/string_table.h"

struct script_frame {
    const char *function, *file; /* in the reader's `strings`, so equal ones have equal addresses */
    uint32_t line;
};

/* One per thread. All zeros is a new one. */
struct python_reader {
    VECTOR(struct script_frame) frames; /* innermost first */
    struct string_table strings;
    VECTOR(struct script_frame) codes; /* names of the code objects seen */
    struct id_map code_by_address, kept_alive;
    bool knows_layout; /* the frames in memory were once seen to be those that the interpreter names */
    bool key_lasts;    /* python_frames_key will never give the key of `frames` for other ones */
};

void python_start(void);
bool python_is_present(void);
/* Fills `frames`, whether or not this thread holds the interpreter lock. Never waits long for another thread.
 */
void python_read_frames(struct python_reader *reader);
/* Stands for the frames that python_read_frames would give, and takes no lock. 0 where it cannot tell. */
uint64_t python_frames_key(const struct python_reader *reader);
void python_reader_free(struct python_reader *reader);
/* The machinery of `import`, `python -m` and calls from C is the interpreter's, although it has Python's
 * frames. */
bool is_interpreter_frame(const struct script_frame *frame);

/* Returns the end. */
static inline char *put_utf8(char *out, unsigned long point)
{
    static const unsigned char lead[] = {0, 0xc0, 0xe0, 0xf0};
    const int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (char)(lead[more] | point >> 6 * more);
    for (int i = more; i--;)
        *out++ = (char)(0x80 | (point >> 6 * i & 0x3f));
    return out;
}
