/* The records between calls: user regions, pauses, flushes and notes. */
#include "tests/builder/state.h"

void enter_region(const char *name, int64_t time)
{
    WRITE_EVENT(Enter, NULL, ticks(time), define_region(name));
}

void leave_region(const char *name, int64_t time)
{
    WRITE_EVENT(Leave, NULL, ticks(time), define_region(name));
}

void region(const char *name, int64_t enter, int64_t leave)
{
    enter_region(name, enter);
    leave_region(name, leave);
}

void pause_at(int64_t time)
{
    WRITE_EVENT(MeasurementOnOff, NULL, ticks(time), OTF2_MEASUREMENT_OFF);
}

void resume_at(int64_t time)
{
    WRITE_EVENT(MeasurementOnOff, NULL, ticks(time), OTF2_MEASUREMENT_ON);
}

void flush_between(int64_t start, int64_t stop)
{
    WRITE_EVENT(BufferFlush, NULL, ticks(start), ticks(stop));
}

void stop_at(int64_t time, const char *reason)
{
    struct built_location *location = current_location();
    if (location->open_call) {
        OTF2_AttributeList_AddUint8(builder.attributes, ATTRIBUTE_UNFINISHED, 1);
        WRITE_EVENT(Leave, builder.attributes, ticks(time), define_region(location->open_call));
        location->open_call = NULL;
    }
    if (reason)
        set_property(PROPERTY_END, reason);
    builder.ranks[location->rank].ended = true;
}

/* A collective's note names its window only if that is not window 0. */
void write_note(const struct note *note)
{
    OTF2_AttributeList *list = builder.attributes;
    const enum tarry_note kind = note->kind;
    const bool of_epoch =
        kind == NOTE_SKIPPED_STARTS || kind == NOTE_SKIPPED_POSTS || kind == NOTE_PENDING_EPOCH;
    const bool of_message = kind == NOTE_SKIPPED_SENDS || kind == NOTE_SKIPPED_RECEIVES ||
                            kind == NOTE_UNSEEN_RECEIVE || kind == NOTE_PENDING_SEND ||
                            kind == NOTE_PENDING_RECEIVE || kind == NOTE_PARTITIONS_READY ||
                            kind == NOTE_PARTITION_ARRIVED;
    if (of_epoch || note->window)
        OTF2_AttributeList_AddRmaWinRef(list, ATTRIBUTE_WINDOW, note->window);
    else if (kind != NOTE_OUTSIDE_MPI)
        OTF2_AttributeList_AddCommRef(list, ATTRIBUTE_COMM, note->comm);
    if ((of_epoch || of_message) && note->peer != ANY)
        OTF2_AttributeList_AddUint32(list, ATTRIBUTE_PEER, (uint32_t)note->peer);
    if (of_message && note->tag != ANY)
        OTF2_AttributeList_AddUint32(list, ATTRIBUTE_TAG, (uint32_t)note->tag);
    if (kind == NOTE_SKIPPED_NEIGHBOR_COLLECTIVES) {
        OTF2_AttributeList_AddGroupRef(list, ATTRIBUTE_SOURCES, group_id(note->group));
        OTF2_AttributeList_AddGroupRef(list, ATTRIBUTE_DESTINATIONS, group_id(note->destinations));
    }
    if (note->request)
        OTF2_AttributeList_AddUint64(list, ATTRIBUTE_REQUEST, note->request);
    if (note->stretch)
        OTF2_AttributeList_AddUint32(list, ATTRIBUTE_STRETCH, (uint32_t)(ticks(note->stretch) - ticks(0)));
    if (note->function)
        OTF2_AttributeList_AddRegionRef(list, ATTRIBUTE_FUNCTION, define_region(note->function));
    if (note->at)
        OTF2_AttributeList_AddCallingContextRef(list, ATTRIBUTE_CALLPATH, define_callpath(note->at));
    WRITE_EVENT(ParameterUnsignedInt, list, ticks(note->time), kind, note->value);
}
