#include "analyzer/source/otf2_events.h"

#include <otf2/OTF2_GeneralDefinitions.h>

enum { RECORD_TIME = 5, RECORD_ATTRIBUTES = 6, FIRST_EVENT_TYPE = 10, RECORD_METRIC = 31 };

static inline uint32_t resolve(const struct event_reader *reader, enum id_space space, uint32_t id)
{
    if (reader->local.mapped[space]) {
        const uint32_t global = id_index_get(&reader->local.mappings[space], id);
        id = global == ID_NONE ? id : global;
    }
    return id_index_get(&reader->definitions->ids[space], id);
}

static inline uint32_t read_reference(const struct event_reader *reader, enum id_space space,
                                      struct cursor *cursor)
{
    return resolve(reader, space, cursor_id(cursor));
}

static inline uint32_t read_window(const struct event_reader *reader, struct cursor *cursor,
                                   struct event *event)
{
    const uint32_t window = read_reference(reader, SPACE_WINDOW, cursor);
    if (window == WINDOW_OUTSIDE_MPI && !reader->is_stream)
        event->kind = EVENT_SKIPPED;
    return window;
}

static inline uint64_t read_time(struct event_reader *reader, struct cursor *cursor)
{
    const uint64_t time = cursor_fixed(cursor, 8);
    return reader->local.offsets.count ? archive_time(&reader->local, time) : time;
}

static inline uint64_t read_attribute_value(const struct event_reader *reader, struct cursor *body)
{
    switch (cursor_byte(body)) {
    case OTF2_TYPE_CALLING_CONTEXT:
        return read_reference(reader, SPACE_CONTEXT, body);
    case OTF2_TYPE_COMM:
        return read_reference(reader, SPACE_COMM, body);
    case OTF2_TYPE_RMA_WIN: {
        const uint32_t window = read_reference(reader, SPACE_WINDOW, body);
        return window == WINDOW_OUTSIDE_MPI ? ID_NONE : window;
    }
    case OTF2_TYPE_GROUP:
        return read_reference(reader, SPACE_GROUP, body);
    case OTF2_TYPE_REGION:
        return read_reference(reader, SPACE_REGION, body);
    case OTF2_TYPE_STRING:
        return read_reference(reader, SPACE_STRING, body);
    case OTF2_TYPE_UINT8:
    case OTF2_TYPE_INT8:
        return cursor_byte(body);
    case OTF2_TYPE_UINT16:
    case OTF2_TYPE_INT16:
        return cursor_fixed(body, 2);
    case OTF2_TYPE_FLOAT:
        return cursor_fixed(body, 4);
    case OTF2_TYPE_DOUBLE:
        return cursor_fixed(body, 8);
    default:
        return cursor_number(body);
    }
}

static inline void read_attributes(const struct event_reader *reader, struct cursor *body,
                                   struct event *event)
{
    for (uint32_t left = cursor_id(body); left && !body->failed; left--) {
        const uint32_t attribute = read_reference(reader, SPACE_ATTRIBUTE, body);
        const uint8_t type = *body->at;
        const uint64_t value = read_attribute_value(reader, body);
        /* With another type, the value would be an index into the wrong table. */
        if (attribute < ATTRIBUTE_COUNT && type == attribute_type(attribute)) {
            event_set(event, attribute, value);
        } else if (attribute == SCOREP_STREAM && type == OTF2_TYPE_LOCATION) {
            event->value = value;
            event->attributes_set |= 1U << SCOREP_STREAM;
        }
    }
}

static inline uint64_t read_field(struct event_reader *reader, enum field_type type, struct cursor *body,
                                  struct event *event)
{
    if (type == FIELD_BYTE)
        return cursor_byte(body);
    if (type == FIELD_END_TIME)
        return read_time(reader, body);
    if (type == FIELD_WINDOW)
        return read_window(reader, body, event);
    return space_of(type) == SPACE_COUNT ? cursor_number(body) : read_reference(reader, space_of(type), body);
}

static inline void read_metric(const struct event_reader *reader, struct cursor *body, struct event *event)
{
    event->kind = EVENT_COUNTER;
    event->subject = read_reference(reader, SPACE_METRIC, body);
    const uint32_t count = cursor_byte(body);
    for (event->tag = 0; event->tag < count && event->tag < MAX_METRIC_VALUES; event->tag++) {
        cursor_byte(body); /* the type */
        event->attributes[event->tag] = cursor_number(body);
    }
    event->attributes_set = 0;
}

#define READ_FIELD(type, member) event->member = read_field(reader, FIELD_##type, from, event);
#define READ_FIXED(type, member, ...) READ_FIELD(type, member)
#define READ_KIND(name, writer, code, has_length, ...)                        \
    case code:                                                                \
        event->kind = EVENT_##name;                                           \
        from = (has_length) ? (body = cursor_record(cursor), &body) : cursor; \
        __VA_ARGS__ break;

/* Those of OTF2 3.2, in the form of EVENT_KINDS. */
// clang-format off
#define PROBE_KINDS(KIND, FIELD) \
    KIND(PROBE, MpiProbe, 89, true, FIELD(NUMBER, peer) FIELD(COMM, scope) FIELD(NUMBER, tag) FIELD(NUMBER, value)) \
    KIND(MRECV, MpiMrecv, 90, true, FIELD(NUMBER, value) FIELD(NUMBER, received)) \
    KIND(IMRECV_REQUEST, MpiImrecvRequest, 91, true, FIELD(NUMBER, sent) FIELD(NUMBER, value)) \
    KIND(IMRECV, MpiImrecv, 92, true, FIELD(NUMBER, value) FIELD(NUMBER, received))
// clang-format on

/* False for a time stamp or attributes, which precede an event. Unknown types are skipped by their length. */
static inline bool read_record(struct event_reader *reader, uint8_t type, struct cursor *cursor,
                               struct event *event)
{
    struct cursor body = {0}, *from;
    if (type == RECORD_TIME) {
        reader->time = read_time(reader, cursor);
        return false;
    }
    switch (type) {
        EVENT_KINDS(READ_KIND, EVENT_NOTHING, READ_FIELD,
                    READ_FIXED) // NOLINT(clang-analyzer-deadcode.DeadStores)
        PROBE_KINDS(READ_KIND, READ_FIELD)
    default:
        body = cursor_record(cursor);
        event->kind = EVENT_SKIPPED;
        if (type == RECORD_ATTRIBUTES)
            read_attributes(reader, &body, event);
        else if (type == RECORD_METRIC)
            read_metric(reader, &body, event);
        else
            body.failed |= type < FIRST_EVENT_TYPE;
    }
    if (body.failed)
        cursor_fail(cursor);
    return type != RECORD_ATTRIBUTES;
}

/* A chunk's header says how many events it ends with, which catches corruption that still decodes. */
static uint8_t first_type_of_next_chunk(struct event_reader *reader)
{
    if (!reader->file.ended && reader->count != reader->file.last_event)
        record_file_reject(&reader->file);
    return record_file_next_chunk(&reader->file);
}

/* Flattened, since a call with the cursor's address would take it out of the registers. */
__attribute__((flatten)) size_t event_reader_read(struct event_reader *reader, struct event *events,
                                                  size_t room)
{
    struct cursor cursor = reader->file.cursor; /* a copy that can live in registers */
    struct event *event = events;
    event->attributes_set = 0;
    for (;;) {
        uint8_t type;
        if (cursor.at<cursor.end && * cursor.at> RECORD_END_OF_FILE) {
            type = *cursor.at++;
        } else {
            reader->file.cursor = cursor;
            type = first_type_of_next_chunk(reader);
            cursor = reader->file.cursor;
            if (!type)
                break;
        }
        const bool is_event = read_record(reader, type, &cursor, event);
        if (cursor.failed) {
            record_file_reject(&reader->file);
            break;
        }
        if (!is_event)
            continue;
        event->time = reader->time;
        reader->count++;
        if (++event == events + room)
            break;
        event->attributes_set = 0;
    }
    reader->file.cursor = cursor;
    return (size_t)(event - events);
}
