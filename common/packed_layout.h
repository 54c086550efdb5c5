/* The header of a packed file, a zstd skippable frame. docs/archive-format.md describes it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PACKED_MAGIC "\x57\x2a\x4d\x18\x14\0\0\0TARRYZST"

enum {
    PACKED_VERSION = 1,
    PACKED_VERSION_AT = 16, /* 4 bytes */
    PACKED_SIZE_AT = 20,    /* 8 bytes: the size of the plain file */
    PACKED_HEADER_SIZE = 28,
    PACKED_FRAME_LOG = 20,
    PACKED_FRAME_SIZE = 1 << PACKED_FRAME_LOG, /* plain bytes in every frame but the last */
};

static inline uint64_t little_endian_get(const unsigned char *bytes, size_t count)
{
    uint64_t value = 0;
    while (count--)
        value = value << 8 | bytes[count];
    return value;
}

static inline void little_endian_put(unsigned char *bytes, size_t count, uint64_t value)
{
    for (size_t i = 0; i < count; i++, value >>= 8)
        bytes[i] = (unsigned char)value;
}
