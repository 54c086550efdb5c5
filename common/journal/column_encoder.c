#include "common/journal/columns.h"

#include <endian.h>
#include <stdlib.h>
#include <zstd.h>

/* Such a column of ticks is worth its own table of symbols, which zstd makes at each flush. */
enum { LARGE_COLUMN = 400, LEVEL = 1 };
/* Ticks are noise, in which short matches take time and save nothing. */
enum { SHORTEST_MATCH = 7, HASH_BITS = 10 };

#define NOT_STEADY UINT64_MAX /* no masked word equals it */

struct field_column {
    byte_vector bytes;
    uint64_t value, difference, run;
};

struct shape {
    uint64_t key;
    uint32_t id;
    uint32_t successor,
        successor_head; /* last time; programs repeat themselves, so this saves most look-ups */
    uint8_t kind, count;
    bool takes_ticks;
    size_t first_field;
    byte_vector first_bytes, other_bytes;
    /* While its fields stay the same, and fit a word, its records are known by their bytes and only counted.
     */
    uint8_t fields_size;
    uint64_t field_bytes, field_mask, repeats;
};

struct encoder {
    byte_vector order;
    VECTOR(struct shape) shapes;
    VECTOR(struct field_column) fields;
    struct id_map shape_ids;
    bool failed;
};

static uint32_t find_shape(struct encoder *encoder, uint64_t key, const unsigned char *record,
                           bool takes_ticks)
{
    const uint32_t known = id_map_get(&encoder->shape_ids, key), id = (uint32_t)encoder->shapes.count;
    if (known != ID_NONE)
        return known;
    const struct shape shape = {.key = key,
                                .id = id,
                                .successor_head = ID_NONE,
                                .field_bytes = NOT_STEADY,
                                .kind = record[0],
                                .count = record[1],
                                .takes_ticks = takes_ticks,
                                .first_field = encoder->fields.count};
    encoder->failed |= record[1] > MAX_RECORD_FIELDS || !id_map_put(&encoder->shape_ids, key, id) ||
                       !VECTOR_PUSH(&encoder->shapes, shape);
    for (size_t i = 0; i < shape.count; i++)
        encoder->failed |= !VECTOR_PUSH(&encoder->fields, (struct field_column){0});
    return id;
}

static bool end_run(struct field_column *column)
{
    const uint64_t zigzag = column->difference << 1 ^ (0 - (column->difference >> 63));
    return !column->run ||
           (append_number(&column->bytes, zigzag) && append_number(&column->bytes, column->run));
}

static inline void add_field(struct encoder *encoder, struct field_column *column, uint64_t value)
{
    if (value - column->value != column->difference) {
        encoder->failed |= !end_run(column);
        column->difference = value - column->value;
        column->run = 0;
    }
    column->value = value;
    column->run++;
}

static void add_repeats(struct encoder *encoder, struct shape *shape)
{
    for (size_t i = 0; shape->repeats && i < shape->count; i++)
        encoder->fields.at[shape->first_field + i].run += shape->repeats;
    shape->repeats = 0;
}

static inline uint64_t word_at(const unsigned char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

/* Returns their end. */
static __attribute__((noinline)) const unsigned char *add_fields(struct encoder *encoder, struct shape *shape,
                                                                 const unsigned char *start)
{
    const unsigned char *at = start;
    uint64_t value, differences = 0;
    add_repeats(encoder, shape);
    struct field_column *column = encoder->fields.at + shape->first_field;
    for (const struct field_column *end = column + shape->count; column < end; column++) {
        at = decode_number(at, &value);
        add_field(encoder, column, value);
        differences |= column->difference;
    }
    shape->field_bytes = NOT_STEADY;
    if (!differences && at - start < (ptrdiff_t)sizeof value) {
        shape->fields_size = (uint8_t)(at - start);
        shape->field_mask = (UINT64_C(1) << 8 * shape->fields_size) - 1;
        shape->field_bytes = word_at(start) & shape->field_mask;
    }
    return at;
}

/* `at` has them, and they are not 0. Returns their end, or NULL when memory ran out. */
static inline const unsigned char *add_ticks(struct shape *shape, const unsigned char *at)
{
    if (!VECTOR_PUSH(&shape->first_bytes, *at))
        return NULL;
    for (size_t size = 1; *at++ & 0x80; size++)
        if (size == MAX_NUMBER_SIZE || !VECTOR_PUSH(&shape->other_bytes, *at))
            return NULL;
    return at;
}

static inline uint32_t head_of(const unsigned char *record)
{
    return (uint32_t)(record[2] != 0) << 16 | (uint32_t)record[1] << 8 | record[0];
}

static inline bool repeats(const struct shape *shape, const unsigned char *fields)
{
    return (word_at(fields) & shape->field_mask) == shape->field_bytes;
}

/* NULL when memory ran out. */
static __attribute__((noinline)) struct shape *look_up_shape(struct encoder *encoder, uint32_t previous,
                                                             const unsigned char *record)
{
    uint32_t site = encoder->shapes.count ? (uint32_t)(encoder->shapes.at[previous].key >> 32) : 0;
    if (record[0] == EVENT_ENTER) {
        uint64_t ticks, region, callpath;
        decode_number(decode_number(decode_number(record + 2, &ticks), &region), &callpath);
        site = (uint32_t)(region << 20 ^ callpath);
    }
    const uint32_t id = find_shape(encoder, id_pair(site, head_of(record)), record, record[2] != 0);
    if (encoder->failed)
        return NULL;
    encoder->shapes.at[previous].successor = id;
    encoder->shapes.at[previous].successor_head = head_of(record);
    return &encoder->shapes.at[id];
}

static inline bool is_same_call(const struct shape *shape, const unsigned char *record)
{
    uint64_t ticks;
    return repeats(shape, decode_number(record + 2, &ticks));
}

static void split(struct encoder *encoder, const unsigned char *at, const unsigned char *end)
{
    /* No record is shorter than the number of its shape. */
    encoder->failed = !VECTOR_RESERVE(&encoder->order, (size_t)(end - at) + MAX_NUMBER_SIZE);
    unsigned char *order = encoder->order.at;
    for (const struct shape *previous = NULL; at < end && !encoder->failed;) {
        struct shape *shape = previous && previous->successor_head == head_of(at)
                                  ? &encoder->shapes.at[previous->successor]
                                  : NULL;
        if (__builtin_expect(!shape || (*at == EVENT_ENTER && !is_same_call(shape, at)), false))
            shape = look_up_shape(encoder, previous ? previous->id : 0, at);
        if (!shape || !(at = shape->takes_ticks ? add_ticks(shape, at + 2) : at + 3))
            break;
        if (repeats(shape, at)) {
            shape->repeats++;
            at += shape->fields_size;
        } else {
            at = add_fields(encoder, shape, at);
        }
        order = encode_number(order, shape->id);
        previous = shape;
    }
    encoder->order.count = (size_t)(order - encoder->order.at);
    for (size_t i = 0; i < encoder->shapes.count; i++)
        add_repeats(encoder, &encoder->shapes.at[i]);
    for (size_t i = 0; i < encoder->fields.count; i++)
        encoder->failed |= !end_run(&encoder->fields.at[i]);
    encoder->failed |= at != end;
}

typedef VECTOR(byte_vector) column_list;

/* The first column is the list of shapes and sizes. The list shares the others with the encoder. */
static bool list_columns(const struct encoder *encoder, column_list *columns)
{
    if (!VECTOR_RESERVE(columns, 2 + encoder->fields.count + 2 * encoder->shapes.count) || !columns->at)
        return false;
    byte_vector head = {0};
    bool done = append_number(&head, encoder->shapes.count);
    columns->count = 1;
    columns->at[columns->count++] = encoder->order;
    for (size_t i = 0; i < encoder->fields.count; i++)
        columns->at[columns->count++] = encoder->fields.at[i].bytes;
    for (size_t i = 0; i < encoder->shapes.count; i++) {
        const struct shape *shape = &encoder->shapes.at[i];
        done = done && append_number(&head, shape->kind) && append_number(&head, shape->count) &&
               append_number(&head, shape->takes_ticks);
        if (shape->takes_ticks) {
            columns->at[columns->count++] = shape->first_bytes;
            columns->at[columns->count++] = shape->other_bytes;
        }
    }
    for (size_t i = 1; i < columns->count; i++)
        done = done && append_number(&head, columns->at[i].count);
    columns->at[0] = head;
    return done;
}

static bool compress_columns(byte_vector *frame, const column_list *columns)
{
    size_t size = 0;
    for (size_t i = 0; i < columns->count; i++)
        size += columns->at[i].count;
    const size_t room = ZSTD_compressBound(size) + size / 16;
    ZSTD_CCtx *context = VECTOR_RESERVE(frame, frame->count + room) ? ZSTD_createCCtx() : NULL;
    if (!context)
        return false;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, SHORTEST_MATCH);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, HASH_BITS);
    ZSTD_CCtx_setPledgedSrcSize(context, size);
    ZSTD_outBuffer out = {frame->at + frame->count, room, 0};
    bool done = true;
    for (size_t i = 0; done && i < columns->count; i++) {
        ZSTD_inBuffer in = {columns->at[i].at, columns->at[i].count, 0};
        const bool is_edge =
            i + 1 < columns->count && (in.size >= LARGE_COLUMN || columns->at[i + 1].count >= LARGE_COLUMN);
        done = !ZSTD_isError(
                   ZSTD_compressStream2(context, &out, &in, is_edge ? ZSTD_e_flush : ZSTD_e_continue)) &&
               in.pos == in.size;
    }
    done = done && ZSTD_endStream(context, &out) == 0;
    frame->count += out.pos;
    ZSTD_freeCCtx(context);
    return done;
}

bool columns_encode(byte_vector *frame, const unsigned char *records, size_t size)
{
    struct encoder encoder = {0};
    column_list columns = {0};
    split(&encoder, records, records + size);
    const bool done =
        !encoder.failed && list_columns(&encoder, &columns) && compress_columns(frame, &columns);

    for (size_t i = 0; i < encoder.fields.count; i++)
        free(encoder.fields.at[i].bytes.at);
    for (size_t i = 0; i < encoder.shapes.count; i++) {
        free(encoder.shapes.at[i].first_bytes.at);
        free(encoder.shapes.at[i].other_bytes.at);
    }
    if (columns.count)
        free(columns.at[0].at);
    free(columns.at);
    free(encoder.order.at);
    free(encoder.shapes.at);
    free(encoder.fields.at);
    id_map_free(&encoder.shape_ids);
    return done;
}
