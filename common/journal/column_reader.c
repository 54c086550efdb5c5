#include "common/journal/columns.h"

#include <stdlib.h>

static const unsigned char *end_of(const struct column_reader *reader)
{
    return reader->content.at + reader->content.count;
}

/* A number that begins at the end of the content or later is a fault; the padding ends any other. */
static inline uint64_t take_number(const struct column_reader *reader, const unsigned char **at, bool *sound)
{
    uint64_t number = 0;
    *sound &= *at < end_of(reader);
    if (*sound)
        *at = decode_number(*at, &number);
    return number;
}

/* Returns the start of the column whose size is next in `sizes`, and moves `column` behind it. */
static const unsigned char *take_column(const struct column_reader *reader, const unsigned char **sizes,
                                        const unsigned char **column, bool *sound)
{
    const unsigned char *start = *column;
    const uint64_t size = take_number(reader, sizes, sound);
    *sound &= start <= end_of(reader) && size <= (uint64_t)(end_of(reader) - start);
    *column += *sound ? size : 0;
    return start;
}

bool columns_start(struct column_reader *reader)
{
    reader->next = reader->end = NULL;
    reader->shapes.count = reader->fields.count = 0;
    bool sound = pad_records(&reader->content);
    const unsigned char *at = reader->content.at;
    size_t fields = 0, columns = 1;
    for (uint64_t left = sound ? take_number(reader, &at, &sound) : 0; left && sound; left--) {
        const uint64_t kind = take_number(reader, &at, &sound), count = take_number(reader, &at, &sound);
        const unsigned char *ticks = take_number(reader, &at, &sound) ? at : NULL;
        sound = sound && kind <= UINT8_MAX && count <= MAX_RECORD_FIELDS &&
                VECTOR_PUSH(&reader->shapes, (struct shape_cursor){kind, count, ticks, ticks, fields});
        fields += count;
        columns += count + (ticks ? 2 : 0);
    }
    const unsigned char *column = at;
    for (size_t i = 0; i < columns && sound; i++)
        take_number(reader, &column, &sound);
    if (!sound || !VECTOR_RESERVE(&reader->fields, fields))
        return false;

    const unsigned char *order = take_column(reader, &at, &column, &sound), *end = column;
    for (; reader->fields.count < fields; reader->fields.count++)
        reader->fields.at[reader->fields.count] =
            (struct field_cursor){.at = take_column(reader, &at, &column, &sound)};
    for (size_t i = 0; i < reader->shapes.count; i++)
        if (reader->shapes.at[i].first_bytes) {
            reader->shapes.at[i].first_bytes = take_column(reader, &at, &column, &sound);
            reader->shapes.at[i].other_bytes = take_column(reader, &at, &column, &sound);
        }
    reader->next = order;
    reader->end = sound ? end : order;
    return sound;
}

bool columns_next(struct column_reader *reader, struct record *record)
{
    bool sound = true;
    const uint64_t id = take_number(reader, &reader->next, &sound);
    if (id >= reader->shapes.count)
        return false;
    struct shape_cursor *shape = &reader->shapes.at[id];
    record->kind = shape->kind;
    record->count = shape->count;
    record->size = record->time = 0;
    if (shape->first_bytes) {
        if (shape->first_bytes >= end_of(reader))
            return false;
        const unsigned first = *shape->first_bytes++;
        record->time =
            (first & 0x7f) | (first & 0x80 ? take_number(reader, &shape->other_bytes, &sound) << 7 : 0);
    }
    for (size_t i = 0, count = shape->count, first = shape->first_field; i < count; i++) {
        struct field_cursor *field = &reader->fields.at[first + i];
        if (!field->run) {
            const uint64_t zigzag = take_number(reader, &field->at, &sound);
            field->difference = zigzag >> 1 ^ (0 - (zigzag & 1));
            field->run = take_number(reader, &field->at, &sound);
        }
        field->run--;
        record->fields[i] = field->value += field->difference;
    }
    return sound;
}

void columns_free(struct column_reader *reader)
{
    free(reader->content.at);
    free(reader->shapes.at);
    free(reader->fields.at);
    *reader = (struct column_reader){0};
}
