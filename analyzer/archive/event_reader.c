#include "analyzer/archive/event_reader.h"

#include <inttypes.h>
#include <otf2/OTF2_GeneralDefinitions.h>
#include <stdio.h>

enum { RECORD_TIME = 5, RECORD_ATTRIBUTES = 6, FIRST_EVENT_TYPE = 10 };

/* Records of one number, which come without a length. */
enum { REQUEST_TEST = 20, OLD_FORK = 24 };

void location_path(const struct definitions *definitions, uint32_t location, const char *extension,
                   char path[PATH_MAX])
{
    if (snprintf(path, PATH_MAX, "%s/%" PRIu64 ".%s", definitions->anchor.stem,
                 definitions->locations.at[location].id, extension) >= PATH_MAX)
        *path = '\0';
}

const char *event_reader_open(struct event_reader *reader, uint32_t location, bool with_local_definitions)
{
    const struct definitions *definitions = reader->definitions;
    const char *fault = NULL;
    char path[PATH_MAX];
    if (with_local_definitions) {
        location_path(definitions, location, "def", path);
        record_file_open(&reader->file, path, definitions->anchor.definition_chunk);
        local_definitions_read(&reader->local, &reader->file);
        fault = reader->file.fault;
        record_file_close(&reader->file);
    }
    location_path(definitions, location, "evt", path);
    record_file_open(&reader->file, path, definitions->anchor.event_chunk);
    reader->time = reader->count = 0;
    return fault;
}

void event_reader_close(struct event_reader *reader)
{
    record_file_close(&reader->file);
}

void event_reader_free(struct event_reader *reader)
{
    record_file_free(&reader->file);
    local_definitions_free(&reader->local);
}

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
    if (window == WINDOW_OUTSIDE_MPI)
        event->type = EVENT_SKIPPED;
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

#define TYPE_OF_ATTRIBUTE(id, name, type) type,
static const uint8_t attribute_types[] = {TARRY_ATTRIBUTES(TYPE_OF_ATTRIBUTE)};

static inline void read_attributes(const struct event_reader *reader, struct cursor *body,
                                   struct event *event)
{
    for (uint32_t left = cursor_id(body); left && !body->failed; left--) {
        const uint32_t attribute = read_reference(reader, SPACE_ATTRIBUTE, body);
        const uint8_t type = *body->at;
        const uint64_t value = read_attribute_value(reader, body);
        /* With another type, the value would be an index into the wrong table. */
        if (attribute != ID_NONE && type == attribute_types[attribute]) {
            event->attributes[attribute] = value;
            event->attributes_set |= 1U << attribute;
        }
    }
}

static inline void read_message(const struct event_reader *reader, struct cursor *body, struct event *event)
{
    event->peer = cursor_id(body);
    event->scope = read_reference(reader, SPACE_COMM, body);
    event->tag = cursor_id(body);
    event->sent = event->received = cursor_number(body);
    if (event->type == EVENT_ISEND || event->type == EVENT_IRECV)
        event->value = cursor_number(body);
}

static inline void read_collective(const struct event_reader *reader, struct cursor *body,
                                   struct event *event)
{
    event->mode = cursor_byte(body);
    if (event->type == EVENT_RMA_COLLECTIVE_END)
        cursor_number(body); /* the synchronization level */
    event->scope = event->type == EVENT_RMA_COLLECTIVE_END ? read_window(reader, body, event)
                                                           : read_reference(reader, SPACE_COMM, body);
    event->peer = cursor_id(body);
    event->sent = cursor_number(body);
    event->received = cursor_number(body);
    if (event->type == EVENT_COLLECTIVE_COMPLETE)
        event->value = cursor_number(body);
}

static inline void read_access(const struct event_reader *reader, struct cursor *body, struct event *event)
{
    event->scope = read_window(reader, body, event);
    event->peer = cursor_id(body);
    if (event->type == EVENT_ATOMIC)
        cursor_byte(body); /* which one */
    event->sent = event->type == EVENT_PUT || event->type == EVENT_ATOMIC ? cursor_number(body) : 0;
    event->received = event->type == EVENT_GET || event->type == EVENT_ATOMIC ? cursor_number(body) : 0;
    event->value = cursor_number(body);
    if (event->type == EVENT_REQUEST_LOCK || event->type == EVENT_ACQUIRE_LOCK)
        event->mode = cursor_byte(body);
}

static inline void read_io(struct cursor *body, struct event *event)
{
    cursor_number(body); /* the file handle */
    if (event->type == EVENT_IO_BEGIN) {
        event->mode = cursor_byte(body);
        cursor_number(body); /* flags */
    }
    event->sent = event->received = cursor_number(body);
    event->value = cursor_number(body);
}

static void read_metric(const struct event_reader *reader, struct cursor *body, struct event *event)
{
    event->subject = read_reference(reader, SPACE_METRIC, body);
    const uint32_t count = cursor_byte(body);
    for (event->tag = 0; event->tag < count && event->tag < MAX_METRIC_VALUES; event->tag++) {
        cursor_byte(body); /* the type */
        event->attributes[event->tag] = cursor_number(body);
    }
    event->attributes_set = 0;
}

/* Other types are skipped by their length. */
static inline void read_body(struct event_reader *reader, struct cursor *body, struct event *event)
{
    switch (event->type) {
    case EVENT_SEND:
    case EVENT_ISEND:
    case EVENT_RECV:
    case EVENT_IRECV:
        read_message(reader, body, event);
        break;
    case EVENT_COLLECTIVE_END:
    case EVENT_COLLECTIVE_COMPLETE:
    case EVENT_RMA_COLLECTIVE_END:
        read_collective(reader, body, event);
        break;
    case EVENT_PUT:
    case EVENT_GET:
    case EVENT_ATOMIC:
    case EVENT_REQUEST_LOCK:
    case EVENT_ACQUIRE_LOCK:
    case EVENT_RELEASE_LOCK:
        read_access(reader, body, event);
        break;
    case EVENT_OPERATION_DONE_BLOCKING:
    case EVENT_OPERATION_DONE:
    case EVENT_OPERATION_DONE_REMOTE:
        event->scope = read_window(reader, body, event);
        event->value = cursor_number(body);
        break;
    case EVENT_GROUP_SYNC:
        cursor_number(body); /* the synchronization level */
        event->scope = read_window(reader, body, event);
        event->subject = read_reference(reader, SPACE_GROUP, body);
        break;
    case EVENT_COLLECTIVE_REQUEST:
        event->value = cursor_number(body);
        break;
    case EVENT_THREAD_ACQUIRE:
    case EVENT_THREAD_RELEASE:
        cursor_byte(body); /* the paradigm */
        event->subject = cursor_id(body);
        event->tag = cursor_id(body);
        break;
    case EVENT_METRIC:
        read_metric(reader, body, event);
        break;
    case EVENT_NOTE:
        event->subject = read_reference(reader, SPACE_PARAMETER, body);
        event->value = cursor_number(body);
        break;
    case EVENT_CONTEXT_ENTER:
    case EVENT_CONTEXT_LEAVE:
        event->subject = read_reference(reader, SPACE_CONTEXT, body);
        break;
    case EVENT_IO_BEGIN:
    case EVENT_IO_COMPLETE:
        read_io(body, event);
        break;
    case EVENT_FLUSH:
        event->value = read_time(reader, body);
        break;
    case EVENT_ON_OFF:
        event->mode = cursor_byte(body);
        break;
    default:
        break;
    }
}

/* Reads the record whose type is in `event`. False for a time stamp or attributes, which precede an event. */
static inline bool read_record(struct event_reader *reader, struct cursor *cursor, struct event *event)
{
    switch (event->type) {
    case RECORD_TIME:
        reader->time = read_time(reader, cursor);
        return false;
    case EVENT_ENTER:
    case EVENT_LEAVE:
        event->subject = read_reference(reader, SPACE_REGION, cursor);
        return true;
    case EVENT_ISEND_COMPLETE:
    case EVENT_IRECV_REQUEST:
    case EVENT_CANCELLED:
    case REQUEST_TEST:
    case OLD_FORK:
    case EVENT_TASK_CREATE:
    case EVENT_TASK_SWITCH:
    case EVENT_TASK_COMPLETE:
        event->value = cursor_number(cursor);
        return true;
    default:
        break;
    }
    struct cursor body = cursor_record(cursor);
    if (event->type == RECORD_ATTRIBUTES)
        read_attributes(reader, &body, event);
    else
        read_body(reader, &body, event);
    if (body.failed || (event->type < FIRST_EVENT_TYPE && event->type != RECORD_ATTRIBUTES))
        cursor_fail(cursor);
    return event->type != RECORD_ATTRIBUTES;
}

/* A chunk's header says how many events it ends with, which catches corruption that still decodes. */
static uint8_t first_type_of_next_chunk(struct event_reader *reader)
{
    if (!reader->file.ended && reader->count != reader->file.last_event)
        record_file_reject(&reader->file);
    return record_file_next_chunk(&reader->file);
}

size_t event_reader_read(struct event_reader *reader, struct event *events, size_t room)
{
    struct cursor cursor = reader->file.cursor; /* a copy that can live in registers */
    struct event *event = events;
    event->attributes_set = 0;
    for (;;) {
        if (cursor.at<cursor.end && * cursor.at> RECORD_END_OF_FILE) {
            event->type = *cursor.at++;
        } else {
            reader->file.cursor = cursor;
            event->type = first_type_of_next_chunk(reader);
            cursor = reader->file.cursor;
            if (!event->type)
                break;
        }
        const bool is_event = read_record(reader, &cursor, event);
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
