#include "common/journal/columns.h"

#include <stdlib.h>
#include <zstd.h>

/* Such a column of ticks is worth its own table of symbols, which zstd makes at each flush. */
enum { LARGE_COLUMN = 400, LEVEL = 1 };

struct field_column {
    byte_vector bytes;
    uint64_t value, difference, run;
};

struct shape {
    uint64_t key;
    uint32_t successor; /* last time; programs repeat themselves, so this saves most look-ups */
    uint8_t kind, count;
    bool takes_ticks;
    size_t first_field;
    byte_vector first_bytes, other_bytes;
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

static void split(struct encoder *encoder, const unsigned char *at, const unsigned char *end)
{
    uint32_t previous = 0, site = 0;
    while (at < end && !encoder->failed) {
        const unsigned char *record = at;
        uint64_t ticks, value;
        at = decode_number(at + 2, &ticks);
        if (record[0] == EVENT_ENTER) {
            uint64_t callpath;
            decode_number(decode_number(at, &value), &callpath);
            site = (uint32_t)(value << 20 ^ callpath);
        }
        const uint64_t key =
            id_pair(site, (uint32_t)(ticks != 0) << 16 | (uint32_t)record[1] << 8 | record[0]);
        uint32_t id = encoder->shapes.count ? encoder->shapes.at[previous].successor : 0;
        if (!encoder->shapes.count || encoder->shapes.at[id].key != key)
            id = find_shape(encoder, key, record, ticks != 0);
        if (encoder->failed)
            return;
        encoder->shapes.at[previous].successor = id;
        previous = id;

        struct shape *shape = &encoder->shapes.at[id];
        encoder->failed |= !append_number(&encoder->order, id) ||
                           (ticks && !VECTOR_PUSH(&shape->first_bytes, record[2])) ||
                           (ticks >> 7 && !append_number(&shape->other_bytes, ticks >> 7));
        for (size_t i = 0; i < shape->count; i++) {
            at = decode_number(at, &value);
            add_field(encoder, &encoder->fields.at[shape->first_field + i], value);
        }
    }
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
