#include "common/otf2/event_writer.h"

#include "common/files.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <otf2/OTF2_Events.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { END_OF_BUFFER = 1, END_OF_FILE, CHUNK_HEADER, TIME = 5, ATTRIBUTES, METRIC = 31 };
enum { LITTLE_ENDIAN_MARK = 0x42, UNDEFINED = 0xff, LONG_LENGTH = 0xff };
enum {
    BUFFER_SIZE = 16 * EVENT_CHUNK_SIZE, /* parallel file systems want few, large writes */
    LAST_EVENT_AT = 10,                  /* in a chunk's header */
    MAX_ATTRIBUTE_SIZE = 12,
    MAX_EVENT_SIZE = 128 + ATTRIBUTE_COUNT * MAX_ATTRIBUTE_SIZE,
};

static inline unsigned char *put_fixed(unsigned char *at, uint64_t number)
{
    number = htole64(number);
    return mempcpy(at, &number, sizeof number);
}

/* The count of its bytes, and those. It writes up to 8 bytes beyond what it returns. */
static inline unsigned char *put_number(unsigned char *at, uint64_t number, size_t width)
{
    if (__builtin_expect(number <= UINT8_MAX, true)) {
        at[0] = number != 0;
        at[1] = (unsigned char)number;
        return at + 1 + (number != 0);
    }
    if (number == (width == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX)) {
        *at = UNDEFINED;
        return at + 1;
    }
    const unsigned size = (71 - (unsigned)__builtin_clzll(number)) / 8;
    *at = (unsigned char)size;
    put_fixed(at + 1, number);
    return at + 1 + size;
}

static inline unsigned char *put_field(unsigned char *at, enum field_type type, uint64_t value, size_t width)
{
    if (type == FIELD_END_TIME)
        return put_fixed(at, value);
    if (type != FIELD_BYTE)
        return put_number(at, value, width);
    *at = (unsigned char)value;
    return at + 1;
}

static inline unsigned char *put_attributes(unsigned char *start, const struct event *event)
{
    unsigned char *count = start + 3, *at = count + 1;
    *count = 0;
    for (uint32_t left = event->attributes_set; left; left &= left - 1, ++*count) {
        const unsigned attribute = (unsigned)__builtin_ctz(left);
        const OTF2_Type type = attribute_type(attribute);
        const uint64_t value = event->attributes[attribute];
        at = put_number(at, attribute, sizeof(uint32_t));
        *at++ = type;
        at = type == OTF2_TYPE_UINT64  ? put_number(at, value, sizeof value)
             : type == OTF2_TYPE_UINT8 ? put_field(at, FIELD_BYTE, value, 1)
                                       : put_number(at, (uint32_t)value, sizeof(uint32_t));
    }
    const size_t length = (size_t)(at - start) - 2;
    start[0] = ATTRIBUTES;
    start[1] = length < LONG_LENGTH ? (unsigned char)length : LONG_LENGTH;
    start[2] = sizeof *count;
    if (length < LONG_LENGTH)
        return at;
    memmove(start + 2 + sizeof(uint64_t), start + 2, length);
    return put_fixed(start + 2, length) + length;
}

static void begin_chunk(struct event_writer *writer, unsigned char *chunk)
{
    chunk[0] = CHUNK_HEADER;
    chunk[1] = LITTLE_ENDIAN_MARK;
    writer->chunk = chunk;
    writer->cursor = put_fixed(put_fixed(chunk + 2, writer->count + 1), 0);
    writer->time = OTF2_UNDEFINED_TIMESTAMP; /* each chunk has its own first time */
}

static void write_buffer(struct event_writer *writer, const unsigned char *end)
{
    const size_t size = (size_t)(end - writer->buffer);
    if (!writer->error && !write_at(writer->descriptor, writer->buffer, size, writer->offset))
        writer->error = errno;
    writer->offset += size;
}

static __attribute__((noinline)) void next_chunk(struct event_writer *writer)
{
    unsigned char *end = writer->chunk + EVENT_CHUNK_SIZE;
    put_fixed(writer->chunk + LAST_EVENT_AT, writer->count);
    memset(writer->cursor, 0, (size_t)(end - writer->cursor));
    if (end == writer->buffer + BUFFER_SIZE) {
        write_buffer(writer, end);
        end = writer->buffer;
    }
    begin_chunk(writer, end);
}

bool event_writer_open(struct event_writer *writer, const char *path)
{
    *writer = (struct event_writer){.buffer = malloc(BUFFER_SIZE), .descriptor = -1};
    if (writer->buffer)
        writer->descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (writer->descriptor < 0)
        writer->error = errno;
    else
        begin_chunk(writer, writer->buffer);
    return !writer->error;
}

bool event_writer_close(struct event_writer *writer)
{
    if (writer->descriptor >= 0) {
        put_fixed(writer->chunk + LAST_EVENT_AT, writer->count);
        *writer->cursor++ = END_OF_FILE;
        *writer->cursor++ = END_OF_BUFFER;
        write_buffer(writer, writer->cursor);
        if (close(writer->descriptor) != 0 && !writer->error)
            writer->error = errno;
    }
    free(writer->buffer);
    errno = writer->error;
    return !writer->error;
}

#define FIRST_VALUE(first, ...) first
#define PUT_FIELD(type, member) at = put_field(at, FIELD_##type, event->member, sizeof event->member);
#define PUT_FIXED(type, member, ...)                                                        \
    at = put_field(at, FIELD_##type, (__typeof__(event->member))FIRST_VALUE(__VA_ARGS__, ), \
                   sizeof event->member);
#define PUT_RECORD(code, has_length, fields)          \
    record[0] = (code);                               \
    at = record + 1 + (has_length);                   \
    {                                                 \
        fields                                        \
    }                                                 \
    if (has_length)                                   \
        record[1] = (unsigned char)(at - record - 2); \
    break;
#define PUT_KIND(name, writer, code, has_length, ...) \
    case EVENT_##name:                                \
        PUT_RECORD(code, has_length, __VA_ARGS__)

void write_event(void *writer, const struct event *event)
{
    struct event_writer *out = writer;
    if (out->cursor - out->chunk > EVENT_CHUNK_SIZE - MAX_EVENT_SIZE)
        next_chunk(out);
    unsigned char *at = out->cursor;
    if (event->time != out->time) {
        *at = TIME;
        at = put_fixed(at + 1, event->time);
    }
    if (event->attributes_set)
        at = put_attributes(at, event);
    unsigned char *record = at;
    switch (event->kind) {
        EVENT_KINDS(PUT_KIND, EVENT_NOTHING, PUT_FIELD, PUT_FIXED)
    case EVENT_COUNTER:
        PUT_RECORD(METRIC, true,
                   PUT_FIELD(METRIC, subject) PUT_FIXED(BYTE, mode, 1) PUT_FIXED(BYTE, mode, OTF2_TYPE_UINT64)
                       PUT_FIELD(NUMBER, attributes[0]))
    default:
        return;
    }
    out->cursor = at;
    out->time = event->time;
    out->count++;
}
