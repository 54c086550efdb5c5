#include "tests/builder/devices.h"

#include "tests/builder/state.h"

void await_work(int64_t time, uint64_t id)
{
    WRITE_EVENT(ParameterUnsignedInt, NULL, ticks(time), NOTE_AWAITS_WORK, id);
}

void write_device_call(const struct device_call *call)
{
    if (call->at)
        OTF2_AttributeList_AddCallingContextRef(builder.attributes, ATTRIBUTE_CALLPATH,
                                                define_callpath(call->at));
    if (call->stream)
        OTF2_AttributeList_AddLocationRef(
            builder.attributes, STREAM_ATTRIBUTE,
            location_id(&(struct built_location){.rank = current_location()->rank,
                                                 .thread = FIRST_STREAM + call->stream}));
    WRITE_EVENT(Enter, builder.attributes, ticks(call->enter), define_region(call->name));
    if (call->launches)
        WRITE_EVENT(ParameterUnsignedInt, NULL, ticks(call->enter), NOTE_LAUNCHES_WORK, call->launches);
    for (size_t i = 0; i < MAX_AWAITED && call->awaits[i]; i++)
        await_work(call->enter, call->awaits[i]);
    leave_region(call->name, call->leave);
}

void on_stream(int rank, int stream)
{
    on_thread(rank, FIRST_STREAM + stream);
    builder.has_streams = current_location()->is_stream = true;
}

static OTF2_AttributeList *with_id(uint64_t id)
{
    if (id)
        OTF2_AttributeList_AddUint64(builder.attributes, ATTRIBUTE_REQUEST, id);
    return builder.attributes;
}

void kernel(const char *name, int64_t begin, int64_t end, uint64_t id)
{
    WRITE_EVENT(Enter, with_id(id), ticks(begin), define_region(name));
    leave_region(name, end);
}

void copy_to_host(uint64_t bytes, int64_t begin, int64_t end, uint64_t id)
{
    WRITE_EVENT(RmaPut, with_id(id), ticks(begin), DEVICE_WINDOW, 0, bytes, 0);
    WRITE_EVENT(RmaOpCompleteBlocking, NULL, ticks(end), DEVICE_WINDOW, 0);
}
