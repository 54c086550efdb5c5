/* Compares the event writer with libotf2. */
#include "common/otf2/event_writer.h"
#include "common/otf2/guard.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static const uint64_t numbers[] = {
    0, 1, 255, 256, 1 << 24, UINT32_MAX, (uint64_t)1 << 32, UINT64_MAX - 1, UINT64_MAX};
enum { NUMBERS = sizeof numbers / sizeof *numbers };

/* Each kind meets each number in each member. */
static struct event nth_event(uint64_t n)
{
#define NUMBER(member) numbers[(n / EVENT_KIND_COUNT + (member)) % NUMBERS]
    struct event event = {.kind = n % EVENT_KIND_COUNT,
                          .mode = NUMBER(0),
                          .subject = NUMBER(1),
                          .scope = NUMBER(2),
                          .peer = NUMBER(3),
                          .tag = NUMBER(4),
                          .time = 1000 + n / 2,
                          .sent = NUMBER(5),
                          .received = NUMBER(6),
                          .value = NUMBER(7),
                          .attributes = {NUMBER(8)}};
    for (uint64_t i = 0; event.kind != EVENT_COUNTER && i < n % 4; i++)
        event_set(&event, (n + 7 * i) % ATTRIBUTE_COUNT, NUMBER(i));
    return event;
}

#define ARGUMENT(type, member) , event->member
#define FIXED_ARGUMENT(type, member, ...) , __VA_ARGS__
#define CALL_LIBRARY(name, function, code, has_length, ...)                     \
    case EVENT_##name:                                                          \
        OTF2_EvtWriter_##function(writer, attributes, event->time __VA_ARGS__); \
        break;

static void write_by_library(OTF2_EvtWriter *writer, const struct event *event)
{
    OTF2_AttributeList *attributes = OTF2_AttributeList_New();
    for (unsigned i = 0; i < ATTRIBUTE_COUNT; i++)
        if (event_has(event, i))
            OTF2_AttributeList_AddAttribute(attributes, i, attribute_type(i),
                                            (OTF2_AttributeValue){.uint64 = event->attributes[i]});
    switch (event->kind) {
        EVENT_KINDS(CALL_LIBRARY, EVENT_NOTHING, ARGUMENT, FIXED_ARGUMENT)
    case EVENT_COUNTER:
        OTF2_EvtWriter_Metric(writer, NULL, event->time, event->subject, 1, &(OTF2_Type){OTF2_TYPE_UINT64},
                              &(OTF2_MetricValue){.unsigned_int = event->attributes[0]});
        break;
    default:
        break;
    }
    OTF2_AttributeList_Delete(attributes);
}

static void write_archive(uint64_t count)
{
    OTF2_Archive *archive = otf2_open_for_writing("run", 1, true);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);
    for (uint64_t n = 0; n < count; n++) {
        const struct event event = nth_event(n);
        write_by_library(writer, &event);
    }
    OTF2_Archive_CloseEvtWriter(archive, writer);
    OTF2_Archive_CloseEvtFiles(archive);
    ck_assert_int_eq(OTF2_Archive_Close(archive), OTF2_SUCCESS);
}

LOOP_TEST(every_record_has_the_bytes_that_the_library_writes, 2)
{
    const uint64_t count = (uint64_t)iteration * EVENT_KIND_COUNT * NUMBERS * 4;
    write_archive(count);
    struct event_writer writer;
    ck_assert(event_writer_open(&writer, "ours"));
    for (uint64_t n = 0; n < count; n++) {
        const struct event event = nth_event(n);
        write_event(&writer, &event);
    }
    ck_assert(event_writer_close(&writer));
    ck_assert_int_eq(system("cmp ours run/traces/0.evt"), 0);
}

struct seen {
    uint64_t time, region;
    uint32_t attributes;
};

static OTF2_CallbackCode see_enter(OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position,
                                   void *seen, OTF2_AttributeList *attributes, OTF2_RegionRef region)
{
    (void)location, (void)position;
    *(struct seen *)seen = (struct seen){time, region, OTF2_AttributeList_GetNumberOfElements(attributes)};
    return OTF2_CALLBACK_SUCCESS;
}

/* The last of them. A reader of libotf2 that has reached the end cannot seek, so each has its own. */
static struct seen read_from(uint64_t position, uint64_t count)
{
    struct seen seen = {0};
    OTF2_Reader *archive = OTF2_Reader_Open("run/traces.otf2");
    OTF2_Reader_SetSerialCollectiveCallbacks(archive);
    OTF2_Reader_OpenEvtFiles(archive);
    OTF2_EvtReader *reader = OTF2_Reader_GetEvtReader(archive, 0);
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, see_enter);
    OTF2_EvtReader_SetCallbacks(reader, callbacks, &seen);
    ck_assert_int_eq(OTF2_EvtReader_Seek(reader, position), OTF2_SUCCESS);
    ck_assert_int_eq(OTF2_EvtReader_ReadEvents(reader, count, &count), OTF2_SUCCESS);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    OTF2_Reader_Close(archive);
    return seen;
}

TEST(the_library_reads_and_seeks_across_chunks_and_long_attribute_lists)
{
    enum { COUNT = 40000, PER_TIME = 1000 };
    write_archive(0);
    struct event_writer writer;
    ck_assert(event_writer_open(&writer, "run/traces/0.evt"));
    struct event event = {.kind = EVENT_ENTER};
    for (unsigned i = 0; i < ATTRIBUTE_COUNT; i++)
        event_set(&event, i, UINT64_MAX - 1);
    for (event.subject = 1; event.subject <= COUNT; event.subject++) {
        event.time = event.subject / PER_TIME;
        write_event(&writer, &event);
    }
    ck_assert(event_writer_close(&writer));
    ck_assert_uint_gt(writer.offset, (uint64_t)COUNT * 256);

    for (uint64_t position = 1; position < COUNT; position += 1777) {
        const struct seen seen = read_from(position, 1);
        ck_assert_uint_eq(seen.region, position);
        ck_assert_uint_eq(seen.time, position / PER_TIME);
        ck_assert_uint_eq(seen.attributes, ATTRIBUTE_COUNT);
    }
    ck_assert_uint_eq(read_from(1, UINT64_MAX).region, COUNT);
}

TEST(a_full_disk_is_reported_at_the_close)
{
    struct event_writer writer;
    ck_assert(event_writer_open(&writer, "/dev/full"));
    write_event(&writer, &(struct event){.kind = EVENT_LEAVE});
    ck_assert(!event_writer_close(&writer));
    ck_assert_int_eq(errno, ENOSPC);
}
