#include "common/journal/encoder.h"

#include <string.h>

enum { MAX_NAMED_FIELDS = 8 };

#define CHECK_FIELDS(kind, fields) _Static_assert(sizeof(fields) - 1 <= MAX_NAMED_FIELDS, #kind);
EVENT_KINDS(CHECK_FIELDS)

#define EVENT_FIELDS(kind, fields) [EVENT_##kind] = {fields, sizeof(fields) - 1},
static const struct {
    const char *letters;
    size_t count;
} shapes[EVENT_KIND_COUNT] = {EVENT_KINDS(EVENT_FIELDS)};

static const uint8_t kind_of_letter[128] = {
    ['r'] = DEFINE_REGION,    ['c'] = DEFINE_COMM,    ['w'] = DEFINE_WINDOW,  ['g'] = DEFINE_GROUP,
    ['h'] = DEFINE_IO_HANDLE, ['p'] = DEFINE_CONTEXT, ['m'] = DEFINE_COUNTER, ['s'] = DEFINE_STRING,
};

/* Fills `field` with the record's fields as OTF2 wants them. */
static bool translate(const struct traced_rank *rank, const struct record *record, uint64_t *field)
{
    const char *letters = shapes[record->kind].letters;
    for (size_t i = 0; letters[i]; i++) {
        field[i] = record->fields[i];
        if (letters[i] == 'n')
            continue;
        const bool optional = letters[i] == 'p';
        const uint32_t id = rank_definition(rank, field[i] - optional, kind_of_letter[(int)letters[i]]);
        if (id == ID_NONE && !optional)
            return false;
        field[i] = id == ID_NONE ? ID_NONE : rank->table->otf2_ids.at[id];
    }
    return true;
}

static bool enter(struct encoder *encoder, const struct record *record, const uint64_t *field)
{
    if (!VECTOR_PUSH(&encoder->open_regions, (uint32_t)record->fields[0]))
        return false;
    if (field[1] != ID_NONE && !OTF2_AttributeList_TestAttributeByID(encoder->attributes, ATTRIBUTE_CALLPATH))
        OTF2_AttributeList_AddCallingContextRef(encoder->attributes, ATTRIBUTE_CALLPATH, field[1]);
    OTF2_EvtWriter_Enter(encoder->writer, encoder->attributes, encoder->time, field[0]);
    encoder->last_enter = encoder->time;
    return true;
}

static bool leave(struct encoder *encoder, const uint64_t *field)
{
    if (!encoder->open_regions.count)
        return false;
    encoder->open_regions.count--;
    OTF2_EvtWriter_Leave(encoder->writer, encoder->attributes, encoder->time, field[0]);
    return true;
}

/* Errors of libotf2 do not return here: see otf2_guard.h. */
#define WRITE(record, ...) \
    (OTF2_EvtWriter_##record(encoder->writer, encoder->attributes, encoder->time, ##__VA_ARGS__), true)

/* The task records that succeed these need a communicator for every team. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static bool write_threading(struct encoder *encoder, enum event_kind kind, const uint64_t *f)
{
    switch (kind) {
    case EVENT_THREAD_FORK:
        return WRITE(ThreadFork, OTF2_PARADIGM_OPENMP, f[0]);
    case EVENT_THREAD_JOIN:
        return WRITE(ThreadJoin, OTF2_PARADIGM_OPENMP);
    case EVENT_ACQUIRE_LOCK:
        return WRITE(ThreadAcquireLock, OTF2_PARADIGM_OPENMP, f[0], f[1]);
    case EVENT_RELEASE_LOCK:
        return WRITE(ThreadReleaseLock, OTF2_PARADIGM_OPENMP, f[0], f[1]);
    case EVENT_TASK_CREATE:
        return WRITE(OmpTaskCreate, f[0]);
    case EVENT_TASK_SWITCH:
        return WRITE(OmpTaskSwitch, f[0]);
    case EVENT_TASK_COMPLETE:
        return WRITE(OmpTaskComplete, f[0]);
    case EVENT_PROGRAM_BEGIN:
        return WRITE(ProgramBegin, f[0], 0, NULL);
    case EVENT_PROGRAM_END:
        return WRITE(ProgramEnd, OTF2_UNDEFINED_INT64);
    default:
        return false;
    }
}
#pragma GCC diagnostic pop

static bool write_one_sided(struct encoder *encoder, enum event_kind kind, const uint64_t *f)
{
    switch (kind) {
    case EVENT_RMA_WIN_CREATE:
        return WRITE(RmaWinCreate, f[0]);
    case EVENT_RMA_WIN_DESTROY:
        return WRITE(RmaWinDestroy, f[0]);
    case EVENT_RMA_COLLECTIVE_BEGIN:
        return WRITE(RmaCollectiveBegin);
    case EVENT_RMA_COLLECTIVE_END:
        return WRITE(RmaCollectiveEnd, f[0], f[1], f[2], OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    case EVENT_RMA_GROUP_SYNC:
        return WRITE(RmaGroupSync, f[0], f[1], f[2]);
    case EVENT_RMA_REQUEST_LOCK:
        return WRITE(RmaRequestLock, f[0], f[1], 0, f[2]);
    case EVENT_RMA_RELEASE_LOCK:
        return WRITE(RmaReleaseLock, f[0], f[1], 0);
    case EVENT_RMA_PUT:
        return WRITE(RmaPut, f[0], f[1], f[2], f[3]);
    case EVENT_RMA_GET:
        return WRITE(RmaGet, f[0], f[1], f[2], f[3]);
    case EVENT_RMA_ATOMIC:
        return WRITE(RmaAtomic, f[0], f[1], f[2], f[3], f[4], f[5]);
    case EVENT_RMA_COMPLETE_LOCAL:
        return WRITE(RmaOpCompleteNonBlocking, f[0], f[1]);
    case EVENT_RMA_COMPLETE_REMOTE:
        return WRITE(RmaOpCompleteRemote, f[0], f[1]);
    default:
        return write_threading(encoder, kind, f);
    }
}

static bool write_communication(struct encoder *encoder, enum event_kind kind, const uint64_t *f)
{
    switch (kind) {
    case EVENT_SEND:
        return WRITE(MpiSend, f[0], f[1], f[2], f[3]);
    case EVENT_ISEND:
        return WRITE(MpiIsend, f[0], f[1], f[2], f[3], f[4]);
    case EVENT_ISEND_COMPLETE:
        return WRITE(MpiIsendComplete, f[0]);
    case EVENT_RECV:
        return WRITE(MpiRecv, f[0], f[1], f[2], f[3]);
    case EVENT_IRECV_REQUEST:
        return WRITE(MpiIrecvRequest, f[0]);
    case EVENT_IRECV:
        return WRITE(MpiIrecv, f[0], f[1], f[2], f[3], f[4]);
    case EVENT_REQUEST_CANCELLED:
        return WRITE(MpiRequestCancelled, f[0]);
    case EVENT_COLLECTIVE_BEGIN:
        return WRITE(MpiCollectiveBegin);
    case EVENT_COLLECTIVE_END:
        return WRITE(MpiCollectiveEnd, f[0], f[1], f[2] - ROOT_BIAS, f[3], f[4]);
    case EVENT_COLLECTIVE_REQUEST:
        return WRITE(NonBlockingCollectiveRequest, f[0]);
    case EVENT_COLLECTIVE_COMPLETE:
        return WRITE(NonBlockingCollectiveComplete, f[0], f[1], f[2] - ROOT_BIAS, f[3], f[4], f[5]);
    case EVENT_IO_BEGIN:
        return WRITE(IoOperationBegin, f[0], f[1], f[2], f[3], f[4]);
    case EVENT_IO_COMPLETE:
        return WRITE(IoOperationComplete, f[0], f[1], f[2]);
    default:
        return write_one_sided(encoder, kind, f);
    }
}

/* A long pause writes some of its counts early. They mean nothing without the rest, which come at the resume.
 */
static bool is_of_endless_pause(const struct encoder *encoder, const struct record *record)
{
    const uint64_t paused_at = encoder->rank->state.paused_at;
    return encoder->paused && paused_at && record->time >= paused_at &&
           (record->kind == EVENT_NOTE || record->kind == EVENT_GROUP_NOTE) &&
           record->fields[0] <= NOTE_SKIPPED_POSTS;
}

bool encode_event(struct encoder *encoder, struct record *record)
{
    uint64_t field[MAX_NAMED_FIELDS] = {0};
    if (record->kind == EVENT_INVALID || record->kind >= EVENT_KIND_COUNT ||
        record->count < shapes[record->kind].count || !translate(encoder->rank, record, field))
        return false;
    if (is_of_endless_pause(encoder, record)) {
        OTF2_AttributeList_RemoveAllAttributes(encoder->attributes);
        return true;
    }
    if (record->time > encoder->time && record->time <= INT64_MAX)
        encoder->time = record->time;
    if (!encoder->first_time)
        encoder->first_time = encoder->time;

    switch (record->kind) {
    case EVENT_ENTER:
        return enter(encoder, record, field);
    case EVENT_LEAVE:
        return leave(encoder, field);
    case EVENT_ATTRIBUTE:
        return encode_attribute(encoder, field[0], field[1]);
    case EVENT_NOTE:
        return field[0] < NOTE_COUNT && WRITE(ParameterUnsignedInt, field[0], field[1]);
    case EVENT_GROUP_NOTE:
        return encode_group_note(encoder, record);
    case EVENT_POLLS:
        return encode_polls(encoder, record);
    case EVENT_FLUSH:
        return WRITE(BufferFlush, encoder->time + field[0]);
    case EVENT_COUNTER:
        OTF2_EvtWriter_Metric(encoder->writer, NULL, encoder->time, field[0], 1,
                              &(OTF2_Type){OTF2_TYPE_UINT64}, &(OTF2_MetricValue){.unsigned_int = field[1]});
        return true;
    case EVENT_MEASUREMENT:
        encoder->paused = field[0] == OTF2_MEASUREMENT_OFF;
        return WRITE(MeasurementOnOff, encoder->paused ? OTF2_MEASUREMENT_OFF : OTF2_MEASUREMENT_ON);
    default:
        return write_communication(encoder, record->kind, field);
    }
}

bool encode_implied(struct encoder *encoder, enum event_kind kind, uint64_t time, const uint64_t *fields,
                    size_t count)
{
    struct record record = {.kind = kind, .count = count, .time = time};
    memcpy(record.fields, fields, count * sizeof *fields);
    return encode_event(encoder, &record);
}
