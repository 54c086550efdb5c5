/* The records of a journal. Each is a kind byte, a byte with the number of fields, the ticks since the record
 * before, and the fields; ticks and fields are LEB128 numbers. Those of a thread are the events of
 * common/events.h. */
#pragma once

#include "common/events.h"
#include "common/journal/layout.h"
#include "common/vector.h"

#include <otf2/OTF2_Events.h>
#include <string.h>

/* The records of a rank, which all carry bytes. */
enum rank_record_kind {
    RANK_DEFINITION = 1, /* kind, references and numbers of a struct definition; these count from 0 */
    RANK_STACK,          /* for stack_table_add */
    RANK_PROPERTY,       /* enum tarry_rank_property */
    RANK_ID,             /* in a sealed file: the definition that the threads mean by the next id */
    RANK_SAMPLES,        /* of the thread in the first field; see sample_list.h */
};

/* Beside the properties that the archive names, a journal has one for the host. */
enum { PROPERTY_HOST = 64 };

enum {
    ROOT_BIAS = 3, /* makes OTF2's three special roots small numbers */
    POLL_SITE_FIELDS = 4,
    MAX_EVENT_FIELDS = 8, /* of a KIND in the table */
    MAX_RECORD_FIELDS = 80,
    RECORD_HAS_BYTES = 0x80, /* in the second byte: the last field counts the bytes that follow the record */
    MAX_NUMBER_SIZE = 10,
    MAX_RECORD_SIZE = 2 + MAX_NUMBER_SIZE * (1 + MAX_RECORD_FIELDS),
    MAX_RECORD_BYTES = 16 << 20,
};

static inline unsigned char *encode_number(unsigned char *at, uint64_t number)
{
    for (; __builtin_expect(number >= 0x80, false); number >>= 7)
        *at++ = (unsigned char)(number | 0x80);
    *at++ = (unsigned char)number;
    return at;
}

static inline const unsigned char *decode_number(const unsigned char *at, uint64_t *number)
{
    if (__builtin_expect(*at < 0x80, true)) {
        *number = *at;
        return at + 1;
    }
    uint64_t value = *at & 0x7f;
    for (unsigned shift = 7; *at++ & 0x80 && shift < 64; shift += 7)
        value |= (uint64_t)(*at & 0x7f) << shift;
    *number = value;
    return at;
}

/* Returns the end of the record. */
static inline __attribute__((always_inline)) unsigned char *
encode_record(unsigned char *at, unsigned kind, uint64_t ticks, const uint64_t *fields, size_t count)
{
    at[0] = (unsigned char)kind;
    at[1] = (unsigned char)count;
    at = encode_number(at + 2, ticks);
#pragma GCC unroll 6
    for (size_t i = 0; i < count; i++)
        at = encode_number(at, fields[i]);
    return at;
}

/* The last field is the size of the bytes that are to follow. Returns the record's size without them. */
static inline size_t encode_rank_record(unsigned char record[MAX_RECORD_SIZE], enum rank_record_kind kind,
                                        const uint64_t *fields, size_t count)
{
    const unsigned char *end = encode_record(record, kind, 0, fields, count);
    record[1] |= RECORD_HAS_BYTES;
    return (size_t)(end - record);
}

struct record {
    unsigned kind;
    size_t count;
    uint64_t time;
    uint64_t fields[MAX_RECORD_FIELDS];
    const unsigned char *bytes; /* last until the next record is read */
    size_t size;
};

/* Returns the record's end. Its time becomes the ticks since the one before, and it has no bytes. */
static inline __attribute__((always_inline)) const unsigned char *
decode_record(const unsigned char *at, size_t count, struct record *record)
{
    record->kind = at[0];
    record->count = count;
    record->bytes = at;
    record->size = 0;
    at = decode_number(at + 2, &record->time);
    for (size_t i = 0; i < count; i++)
        at = decode_number(at, &record->fields[i]);
    return at;
}

/* Gives a reader's id for one of the journal's, and clears `sound` if that is no definition of this type. */
typedef uint32_t id_lookup(const void *context, enum field_type type, uint64_t id, bool *sound);

static inline __attribute__((always_inline)) uint64_t field_value(enum field_type type, uint64_t stored,
                                                                  uint64_t time, id_lookup *lookup,
                                                                  const void *context, bool *sound)
{
    if (type == FIELD_NOTE)
        *sound &= stored < NOTE_COUNT;
    if (type == FIELD_ROOT)
        return stored - ROOT_BIAS;
    if (type == FIELD_END_TIME)
        return time + stored;
    return type >= FIELD_REGION && lookup ? lookup(context, type, stored, sound) : stored;
}

#define FIRST_OF(first, ...) first
#define TAKE_FIELD(type, member) \
    event->member = field_value(FIELD_##type, *field++, event->time, lookup, context, &sound);
#define TAKE_FIXED(type, member, ...) event->member = FIRST_OF(__VA_ARGS__, );
#define TAKE_KIND(name, writer, code, has_length, ...) \
    case EVENT_##name:                                 \
        __VA_ARGS__ break;

/* Fills in the members of an event whose time is set. `fields` has room for MAX_EVENT_FIELDS. Without a
 * `lookup`, ids stay as they are. False for a record that makes no sense, and for the kinds that the table
 * calls OTHER. */
static inline __attribute__((always_inline)) bool fields_to_event(unsigned kind, const uint64_t *fields,
                                                                  size_t count, struct event *event,
                                                                  id_lookup *lookup, const void *context)
{
    const uint64_t *field = fields;
    bool sound = true;
    event->kind = (uint8_t)kind;
    // NOLINTBEGIN(bugprone-branch-clone): several kinds have the same fields
    switch (kind) {
        EVENT_KINDS(TAKE_KIND, EVENT_NOTHING, TAKE_FIELD, TAKE_FIXED)
    default:
        return false;
    }
    // NOLINTEND(bugprone-branch-clone)
    return sound && field <= fields + count;
}

/* False when memory ran out. */
static inline bool append_number(byte_vector *bytes, uint64_t number)
{
    if (!VECTOR_RESERVE(bytes, bytes->count + MAX_NUMBER_SIZE))
        return false;
    bytes->count = (size_t)(encode_number(bytes->at + bytes->count, number) - bytes->at);
    return true;
}

/* Puts zeros behind the bytes, so that a record that begins in them also ends. False when memory ran out. */
static inline bool pad_records(byte_vector *bytes)
{
    if (!VECTOR_RESERVE(bytes, bytes->count + MAX_RECORD_SIZE))
        return false;
    memset(bytes->at + bytes->count, 0, MAX_RECORD_SIZE);
    return true;
}

/* Those of EVENT_POLLS; returns their number. */
static inline size_t poll_run_fields(const struct poll_run *run, uint64_t fields[MAX_RECORD_FIELDS])
{
    size_t count = 0;
    fields[count++] = run->last - run->first;
    for (size_t i = 0; i < run->site_count && i < MAX_POLL_SITES; i++) {
        fields[count++] = run->sites[i].region;
        fields[count++] = (uint32_t)(run->sites[i].callpath + 1);
        fields[count++] = run->sites[i].count;
        fields[count++] = run->sites[i].ticks;
    }
    return count;
}
