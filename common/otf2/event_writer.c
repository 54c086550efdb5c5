#include "common/otf2/event_writer.h"

static void add_attributes(OTF2_AttributeList *list, const struct event *event)
{
    for (uint32_t left = event->attributes_set; left; left &= left - 1) {
        const int attribute = __builtin_ctz(left);
        const OTF2_Type type = attribute_type(attribute);
        OTF2_AttributeValue value;
        if (type == OTF2_TYPE_UINT64)
            value.uint64 = event->attributes[attribute];
        else if (type == OTF2_TYPE_UINT8)
            value.uint8 = (uint8_t)event->attributes[attribute];
        else
            value.uint32 = (uint32_t)event->attributes[attribute];
        OTF2_AttributeList_AddAttribute(list, attribute, type, value);
    }
}

#define WRITE_FIELD(type, member) , event->member
#define WRITE_FIXED(type, member, ...) , __VA_ARGS__
#define WRITE_KIND(name, writer, code, has_length, ...)                              \
    case EVENT_##name:                                                               \
        OTF2_EvtWriter_##writer(out->location, attributes, event->time __VA_ARGS__); \
        break;

/* The task records that succeed those of the table need a communicator for every team. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

void write_event(void *writer, const struct event *event)
{
    const struct event_writer *out = writer;
    OTF2_AttributeList *attributes = event->attributes_set ? out->attributes : NULL;
    if (attributes)
        add_attributes(attributes, event);
    switch (event->kind) {
        EVENT_KINDS(WRITE_KIND, EVENT_NOTHING, WRITE_FIELD, WRITE_FIXED)
    case EVENT_COUNTER:
        OTF2_EvtWriter_Metric(out->location, NULL, event->time, event->subject, 1,
                              &(OTF2_Type){OTF2_TYPE_UINT64},
                              &(OTF2_MetricValue){.unsigned_int = event->attributes[0]});
        break;
    default:
        break;
    }
}
