/* Decodes one location's events, with ids and times made global. */
#pragma once

#include "analyzer/archive/local_definitions.h"

/* The values are OTF2's record types. */
enum event_type {
    EVENT_SKIPPED = 255, /* no type of OTF2: a record that is not about MPI */
    EVENT_FLUSH = 10,
    EVENT_ON_OFF = 11,
    EVENT_ENTER = 12,
    EVENT_LEAVE = 13,
    EVENT_SEND = 14,
    EVENT_ISEND = 15,
    EVENT_ISEND_COMPLETE = 16,
    EVENT_IRECV_REQUEST = 17,
    EVENT_RECV = 18,
    EVENT_IRECV = 19,
    EVENT_CANCELLED = 21,
    EVENT_COLLECTIVE_END = 23,
    EVENT_TASK_CREATE = 28,
    EVENT_TASK_SWITCH = 29,
    EVENT_TASK_COMPLETE = 30,
    EVENT_METRIC = 31, /* has `tag` values, in `attributes` */
    EVENT_NOTE = 34,
    EVENT_RMA_COLLECTIVE_END = 38,
    EVENT_GROUP_SYNC = 39,
    EVENT_REQUEST_LOCK = 40,
    EVENT_ACQUIRE_LOCK = 41,
    EVENT_RELEASE_LOCK = 43,
    EVENT_PUT = 46,
    EVENT_GET = 47,
    EVENT_ATOMIC = 48,
    EVENT_OPERATION_DONE_BLOCKING = 49,
    EVENT_OPERATION_DONE = 50,
    EVENT_OPERATION_DONE_REMOTE = 52,
    EVENT_THREAD_ACQUIRE = 57, /* the lock is the `subject`, and its count of acquisitions the `tag` */
    EVENT_THREAD_RELEASE = 58,
    EVENT_CONTEXT_ENTER = 66,
    EVENT_CONTEXT_LEAVE = 67,
    EVENT_IO_BEGIN = 75,
    EVENT_IO_COMPLETE = 78,
    EVENT_COLLECTIVE_REQUEST = 85,
    EVENT_COLLECTIVE_COMPLETE = 86,
};

/* Only the fields that its type has are set. Indices into the definitions are ID_NONE when the id is bad. */
struct event {
    uint8_t type;
    uint8_t mode;     /* the collective operation, lock type, I/O mode or measurement mode */
    uint32_t subject; /* the region, context, group or note */
    uint32_t scope;
    uint32_t peer; /* or the root; as the event has it */
    uint32_t tag;
    uint32_t attributes_set; /* a bit for each enum tarry_attribute */
    uint64_t time;
    uint64_t sent, received; /* bytes */
    uint64_t value;          /* the request, task or matching id, a note's value, or a flush's end */

    uint64_t attributes[ATTRIBUTE_COUNT];
};

static inline bool event_has(const struct event *event, enum tarry_attribute attribute)
{
    return event->attributes_set >> attribute & 1;
}

/* ID_NONE when absent. */
static inline uint32_t event_attribute(const struct event *event, enum tarry_attribute attribute)
{
    return event_has(event, attribute) ? (uint32_t)event->attributes[attribute] : ID_NONE;
}

/* Set `definitions`, and leave the rest zero. One reader serves any number of locations in turn. */
struct event_reader {
    const struct definitions *definitions;
    struct record_file file;
    struct local_definitions local;
    uint64_t time;
    uint64_t count; /* events so far in this location */
};

/* A location's file, by its extension: "evt" or "def". */
void location_path(const struct definitions *definitions, uint32_t location, const char *extension,
                   char path[PATH_MAX]);

/* Returns what is wrong with the location's definition file, or NULL. `file.fault` will say the same of its
 * events. */
const char *event_reader_open(struct event_reader *reader, uint32_t location, bool with_local_definitions);
/* Fills `events` with at most `room` of them; 0 at the end. */
size_t event_reader_read(struct event_reader *reader, struct event *events, size_t room);
void event_reader_close(struct event_reader *reader);
void event_reader_free(struct event_reader *reader);
