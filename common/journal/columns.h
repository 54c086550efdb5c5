/* A thread's records, sorted into columns that compress well.
 *
 * Records of one *shape* have the same kind and number of fields, and either all or none of them take ticks.
 * The encoder also gives each call site its own shapes, in which most fields stay the same or count up
 * evenly. The content is one zstd frame of LEB128 numbers:
 *
 *   the number of shapes; for each, its kind, its number of fields, and whether it takes ticks
 *   the size of each column
 *   the columns: first the shape of each record. Then, shape by shape, one for each field, with runs of equal
 *   differences as pairs of the difference (zigzag) and the length. Then, for each shape with ticks, one
 *   for their first bytes and one for the rest. */
#pragma once

#include "common/journal/records.h"

/* Appends the frame. The records must have been through pad_records. False when they make no sense, or memory
 * ran out. */
bool columns_encode(byte_vector *frame, const unsigned char *records, size_t size);

struct field_cursor {
    const unsigned char *at;
    uint64_t value, difference, run;
};

struct shape_cursor {
    uint8_t kind, count;
    const unsigned char *first_bytes, *other_bytes; /* NULL if it takes no ticks */
    size_t first_field;
};

/* All zeros has no records. */
struct column_reader {
    byte_vector content;             /* the frame's, which the user unpacks into this */
    const unsigned char *next, *end; /* in the column of shapes */
    VECTOR(struct shape_cursor) shapes;
    VECTOR(struct field_cursor) fields;
};

/* These two are false when the content makes no sense. */
bool columns_start(struct column_reader *reader);
/* While `next` is before `end`. The record's time is the ticks since the one before. */
bool columns_next(struct column_reader *reader, struct record *record);
void columns_free(struct column_reader *reader);
