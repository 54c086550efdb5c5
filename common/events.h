/* The kinds of event, and the one form in which every reader gives them. The journal's decoder, the OTF2
 * writer and the OTF2 reader are all made from this table. */
#pragma once

#include "common/archive_names.h"
#include "common/id_map.h"

#include <otf2/OTF2_GeneralDefinitions.h>

/* From FIELD_REGION on, a field names a definition. */
enum field_type {
    FIELD_NUMBER,
    FIELD_BYTE,
    FIELD_ROOT,     /* a journal stores it plus ROOT_BIAS */
    FIELD_END_TIME, /* a journal stores the ticks until then */
    FIELD_NOTE,     /* an enum tarry_note; in OTF2, a parameter */
    FIELD_REGION,
    FIELD_CONTEXT,
    FIELD_COMM,
    FIELD_WINDOW,
    FIELD_GROUP,
    FIELD_METRIC,
    FIELD_IO_HANDLE,
    FIELD_STRING,
};

/* KIND(name, libotf2's name, OTF2's record type, whether a length precedes its fields, fields in OTF2's
 * order) FIELD(type, member of struct event) FIXED(type, member, values)           not in a journal: Tarry's
 * recorder always means these values OTHER(name, fields in a journal)        has no OTF2 record of that shape
 *
 * A journal stores a kind as its place in this list, so new ones go last. */
// clang-format off
#define MESSAGE_FIELDS(FIELD, bytes) FIELD(NUMBER, peer) FIELD(COMM, scope) FIELD(NUMBER, tag) FIELD(NUMBER, bytes)
#define COLLECTIVE_FIELDS(FIELD) FIELD(BYTE, mode) FIELD(COMM, scope) FIELD(ROOT, peer) FIELD(NUMBER, sent) FIELD(NUMBER, received)
#define TARGET_FIELDS(FIELD) FIELD(WINDOW, scope) FIELD(NUMBER, peer)
#define LOCK_FIELDS(FIELD, FIXED) FIXED(BYTE, mode, OTF2_PARADIGM_OPENMP) FIELD(NUMBER, subject) FIELD(NUMBER, tag)

#define EVENT_KINDS(KIND, OTHER, FIELD, FIXED) \
    KIND(ENTER, Enter, 12, false, FIELD(REGION, subject)) /* a journal adds the call path plus 1, or 0 */ \
    KIND(LEAVE, Leave, 13, false, FIELD(REGION, subject)) \
    OTHER(ATTRIBUTE, 2) /* an enum tarry_attribute of the next event, and its value */ \
    KIND(NOTE, ParameterUnsignedInt, 34, true, FIELD(NOTE, subject) FIELD(NUMBER, value)) \
    OTHER(GROUP_NOTE, 4) /* note, value, window, group: a note for each member, as a peer in the window */ \
    OTHER(POLLS, 1) /* the ticks of a run of failed polls; then region, call path, count and ticks per site */ \
    KIND(FLUSH, BufferFlush, 10, true, FIELD(END_TIME, value)) \
    KIND(MEASUREMENT, MeasurementOnOff, 11, true, FIELD(BYTE, mode)) \
    KIND(SEND, MpiSend, 14, true, MESSAGE_FIELDS(FIELD, sent)) \
    KIND(ISEND, MpiIsend, 15, true, MESSAGE_FIELDS(FIELD, sent) FIELD(NUMBER, value)) \
    KIND(ISEND_COMPLETE, MpiIsendComplete, 16, false, FIELD(NUMBER, value)) \
    KIND(RECV, MpiRecv, 18, true, MESSAGE_FIELDS(FIELD, received)) \
    KIND(IRECV_REQUEST, MpiIrecvRequest, 17, false, FIELD(NUMBER, value)) \
    KIND(IRECV, MpiIrecv, 19, true, MESSAGE_FIELDS(FIELD, received) FIELD(NUMBER, value)) \
    KIND(REQUEST_CANCELLED, MpiRequestCancelled, 21, false, FIELD(NUMBER, value)) \
    KIND(COLLECTIVE_BEGIN, MpiCollectiveBegin, 22, true, ) \
    KIND(COLLECTIVE_END, MpiCollectiveEnd, 23, true, COLLECTIVE_FIELDS(FIELD)) \
    KIND(COLLECTIVE_REQUEST, NonBlockingCollectiveRequest, 85, true, FIELD(NUMBER, value)) \
    KIND(COLLECTIVE_COMPLETE, NonBlockingCollectiveComplete, 86, true, COLLECTIVE_FIELDS(FIELD) FIELD(NUMBER, value)) \
    KIND(RMA_WIN_CREATE, RmaWinCreate, 35, true, FIELD(WINDOW, scope)) \
    KIND(RMA_WIN_DESTROY, RmaWinDestroy, 36, true, FIELD(WINDOW, scope)) \
    KIND(RMA_COLLECTIVE_BEGIN, RmaCollectiveBegin, 37, true, ) \
    KIND(RMA_COLLECTIVE_END, RmaCollectiveEnd, 38, true, FIELD(BYTE, mode) FIELD(NUMBER, tag) FIELD(WINDOW, scope) \
         FIXED(NUMBER, peer, OTF2_COLLECTIVE_ROOT_NONE) FIXED(NUMBER, sent, 0) FIXED(NUMBER, received, 0)) \
    KIND(RMA_GROUP_SYNC, RmaGroupSync, 39, true, FIELD(NUMBER, tag) FIELD(WINDOW, scope) FIELD(GROUP, subject)) \
    KIND(RMA_REQUEST_LOCK, RmaRequestLock, 40, true, TARGET_FIELDS(FIELD) FIXED(NUMBER, value, 0) FIELD(BYTE, mode)) \
    KIND(RMA_RELEASE_LOCK, RmaReleaseLock, 43, true, TARGET_FIELDS(FIELD) FIXED(NUMBER, value, 0)) \
    KIND(RMA_PUT, RmaPut, 46, true, TARGET_FIELDS(FIELD) FIELD(NUMBER, sent) FIELD(NUMBER, value)) \
    KIND(RMA_GET, RmaGet, 47, true, TARGET_FIELDS(FIELD) FIELD(NUMBER, received) FIELD(NUMBER, value)) \
    KIND(RMA_ATOMIC, RmaAtomic, 48, true, TARGET_FIELDS(FIELD) FIELD(BYTE, mode) FIELD(NUMBER, sent) \
         FIELD(NUMBER, received) FIELD(NUMBER, value)) \
    KIND(RMA_COMPLETE_LOCAL, RmaOpCompleteNonBlocking, 50, true, FIELD(WINDOW, scope) FIELD(NUMBER, value)) \
    KIND(RMA_COMPLETE_REMOTE, RmaOpCompleteRemote, 52, true, FIELD(WINDOW, scope) FIELD(NUMBER, value)) \
    KIND(IO_BEGIN, IoOperationBegin, 75, true, FIELD(IO_HANDLE, subject) FIELD(BYTE, mode) FIELD(NUMBER, tag) \
         FIELD(NUMBER, sent) FIELD(NUMBER, value)) \
    KIND(IO_COMPLETE, IoOperationComplete, 78, true, FIELD(IO_HANDLE, subject) FIELD(NUMBER, sent) FIELD(NUMBER, value)) \
    OTHER(COUNTER, 2) /* a metric and its value so far. The event has `tag` values, in `attributes` */ \
    KIND(THREAD_FORK, ThreadFork, 53, true, FIXED(BYTE, mode, OTF2_PARADIGM_OPENMP) FIELD(NUMBER, tag)) \
    KIND(THREAD_JOIN, ThreadJoin, 54, true, FIXED(BYTE, mode, OTF2_PARADIGM_OPENMP)) \
    KIND(ACQUIRE_LOCK, ThreadAcquireLock, 57, true, LOCK_FIELDS(FIELD, FIXED)) \
    KIND(RELEASE_LOCK, ThreadReleaseLock, 58, true, LOCK_FIELDS(FIELD, FIXED)) \
    KIND(TASK_CREATE, OmpTaskCreate, 28, false, FIELD(NUMBER, value)) \
    KIND(TASK_SWITCH, OmpTaskSwitch, 29, false, FIELD(NUMBER, value)) \
    KIND(TASK_COMPLETE, OmpTaskComplete, 30, false, FIELD(NUMBER, value)) \
    KIND(PROGRAM_BEGIN, ProgramBegin, 83, true, FIELD(STRING, subject) FIXED(NUMBER, tag, 0, NULL)) \
    KIND(PROGRAM_END, ProgramEnd, 84, true, FIXED(NUMBER, value, OTF2_UNDEFINED_INT64)) \
    OTHER(TOTALS, 0) /* where a profile's totals belong; its reader has them */ \
    KIND(REQUEST_TEST, MpiRequestTest, 20, false, FIELD(NUMBER, value)) \
    KIND(OMP_FORK, OmpFork, 24, false, FIELD(NUMBER, tag)) \
    KIND(RMA_ACQUIRE_LOCK, RmaAcquireLock, 41, true, TARGET_FIELDS(FIELD) FIELD(NUMBER, value) FIELD(BYTE, mode)) \
    KIND(RMA_COMPLETE_BLOCKING, RmaOpCompleteBlocking, 49, true, FIELD(WINDOW, scope) FIELD(NUMBER, value)) \
    KIND(CONTEXT_ENTER, CallingContextEnter, 66, true, FIELD(CONTEXT, subject) FIELD(NUMBER, tag)) \
    KIND(CONTEXT_LEAVE, CallingContextLeave, 67, true, FIELD(CONTEXT, subject)) \
    /* OTF2 3.2's probes, which are only read. A message's id is `value` in the first two, and `sent` in the third. */ \
    OTHER(PROBE, 0) OTHER(MRECV, 0) OTHER(IMRECV_REQUEST, 0) OTHER(IMRECV, 0)
// clang-format on

#define EVENT_ID(name, ...) EVENT_##name,
#define EVENT_NOTHING(...)
/* A record of another tool that says nothing of use is skipped. */
enum event_kind {
    EVENT_SKIPPED,
    EVENT_KINDS(EVENT_ID, EVENT_ID, EVENT_NOTHING, EVENT_NOTHING) EVENT_KIND_COUNT
};

/* Only the members that its kind has are set. Definitions have the ids that the reader's user chose, or
 * ID_NONE for a bad one. */
struct event {
    uint8_t kind;
    uint8_t mode;            /* the collective operation, lock type, I/O mode or measurement mode */
    uint32_t subject;        /* the region, context, group, note, metric or lock */
    uint32_t scope;          /* the communicator or window */
    uint32_t peer;           /* or the root; a rank in the scope */
    uint32_t tag;            /* or another small number, such as a lock's count of acquisitions */
    uint32_t attributes_set; /* a bit for each enum tarry_attribute */
    uint64_t time;
    uint64_t sent, received; /* bytes; those of a file operation are `sent` */
    uint64_t value;          /* the request, task or matching id, a note's value, or a flush's end */
    uint64_t attributes[ATTRIBUTE_COUNT];
};

static inline OTF2_Type attribute_type(enum tarry_attribute attribute)
{
#define ATTRIBUTE_TYPE(id, name, type) type,
    static const OTF2_Type types[] = {TARRY_ATTRIBUTES(ATTRIBUTE_TYPE)};
#undef ATTRIBUTE_TYPE
    return types[attribute];
}

static inline bool event_has(const struct event *event, enum tarry_attribute attribute)
{
    return event->attributes_set >> attribute & 1;
}

/* ID_NONE when absent. */
static inline uint32_t event_attribute(const struct event *event, enum tarry_attribute attribute)
{
    return event_has(event, attribute) ? (uint32_t)event->attributes[attribute] : ID_NONE;
}

static inline void event_set(struct event *event, enum tarry_attribute attribute, uint64_t value)
{
    event->attributes[attribute] = value;
    event->attributes_set |= 1U << attribute;
}

/* Of a Put, Get or atomic operation: the bytes that it carries to its target, and those that it fetches. */
static inline uint64_t event_bytes_put(const struct event *event)
{
    return event->kind == EVENT_RMA_GET ? 0 : event->sent;
}

static inline uint64_t event_bytes_got(const struct event *event)
{
    return event->kind == EVENT_RMA_PUT ? 0 : event->received;
}
