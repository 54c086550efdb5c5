/* Reads OTF2's encodings from memory, and never past `end`. A bad read gives 0 and sets `failed`. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Readable bytes that must follow `end`, so that a number is one 8-byte load. */
enum { CURSOR_PADDING = 16 };

/* The two bytes that open every file and chunk. */
enum { CHUNK_MARK = 3, LITTLE_ENDIAN_MARK = 0x42, BIG_ENDIAN_MARK = 0x23 };

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline uint64_t cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->at = cursor->end;
    return 0;
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* A little-endian number of 0 to 8 bytes. */
static inline uint64_t cursor_fixed(struct cursor *cursor, unsigned size)
{
    if (size > cursor_left(cursor))
        return cursor_fail(cursor);
    uint64_t value;
    memcpy(&value, cursor->at, sizeof value);
    cursor->at += size;
    return size == 8 ? le64toh(value) : le64toh(value) & ((UINT64_C(1) << 8 * size) - 1);
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    return cursor->at < cursor->end ? *cursor->at++ : (uint8_t)cursor_fail(cursor);
}

/* A number behind its length in bytes; the length 255 alone stands for "undefined", all bits set. */
static inline uint64_t cursor_number(struct cursor *cursor)
{
    const unsigned size = cursor_byte(cursor);
    if (size <= 1)
        return size ? cursor_byte(cursor) : 0;
    if (size > 8)
        return size == 255 ? UINT64_MAX : cursor_fail(cursor);
    return cursor_fixed(cursor, size);
}

static inline uint32_t cursor_id(struct cursor *cursor)
{
    return (uint32_t)cursor_number(cursor);
}

static inline const char *cursor_string(struct cursor *cursor)
{
    const char *text = (const char *)cursor->at;
    const uint8_t *terminator = memchr(cursor->at, 0, cursor_left(cursor));
    if (!terminator) {
        cursor_fail(cursor);
        return "";
    }
    cursor->at = terminator + 1;
    return text;
}

/* The body of a record, behind its length; `cursor` moves past it. */
static inline struct cursor cursor_record(struct cursor *cursor)
{
    uint64_t length = cursor_byte(cursor);
    if (length == 255)
        length = cursor_fixed(cursor, 8);
    if (length > cursor_left(cursor))
        length = cursor_fail(cursor);
    cursor->at += length;
    return (struct cursor){cursor->at - length, cursor->at, cursor->failed};
}
